"""The HTTP API. Each module has a `ROUTES` list."""
