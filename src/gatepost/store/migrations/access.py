"""Who may use a server."""

STATEMENTS: tuple[str, ...] = ()
