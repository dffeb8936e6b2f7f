"""A server's index of the record."""

STATEMENTS: tuple[str, ...] = ()
