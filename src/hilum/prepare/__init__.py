"""What is fitted in each fold and saved: masking, dropped columns, vocabularies, scaling."""
