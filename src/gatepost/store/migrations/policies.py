"""The policies that a server has held."""

STATEMENTS: tuple[str, ...] = ()
