"""The server and exported models."""
