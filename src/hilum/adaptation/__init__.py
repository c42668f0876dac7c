"""Moving a trained model to another hospital, from its unlabelled cases."""
