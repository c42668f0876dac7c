"""Why a model gave its answer, as plain data."""
