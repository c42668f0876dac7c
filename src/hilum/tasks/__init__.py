"""What is predicted: one file per kind, behind one protocol."""
