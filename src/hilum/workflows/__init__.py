"""One file or package per command."""
