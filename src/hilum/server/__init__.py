"""A model behind a URL. No upload, note or feature is logged, cached or written to disk."""
