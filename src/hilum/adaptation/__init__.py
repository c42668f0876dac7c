"""Moving a trained model to another hospital, with or without its labels."""
