"""The cache folder: features, converted encoders and checkpoints."""
