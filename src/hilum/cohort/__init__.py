"""A table to typed cases with roles and patient groups."""
