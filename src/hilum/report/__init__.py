"""Plain data to pages and plots."""
