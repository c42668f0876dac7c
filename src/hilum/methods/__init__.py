"""The methods, their protocol and their registry."""
