"""The one PyTorch loop."""
