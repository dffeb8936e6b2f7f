"""The pages. Each module has a `ROUTES` list."""
