"""The published methods: their ablations and how they scale."""
