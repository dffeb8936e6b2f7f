"""The statements of each migration. `schema` gives their order."""
