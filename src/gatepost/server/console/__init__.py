"""The pages for people. Each module in `pages` has a `ROUTES` list."""
