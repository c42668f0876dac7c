"""A fitted method with its named parts, and its folder."""
