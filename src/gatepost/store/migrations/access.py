"""Who may use a server."""

STATEMENTS: tuple[str, ...] = (
    """CREATE TABLE api_keys (
        id TEXT PRIMARY KEY, digest TEXT NOT NULL UNIQUE, name TEXT NOT NULL, role TEXT NOT NULL,
        agents TEXT NOT NULL, who TEXT NOT NULL, time BIGINT NOT NULL, revoked BIGINT
    )""",
    """CREATE TABLE accounts (
        name TEXT PRIMARY KEY, role TEXT NOT NULL, password TEXT, subject TEXT UNIQUE, time BIGINT NOT NULL
    )""",
    """CREATE TABLE web_sessions (
        digest TEXT PRIMARY KEY, name TEXT NOT NULL, began BIGINT NOT NULL, seen BIGINT NOT NULL
    )""",
    """CREATE TABLE sign_in_attempts (
        source TEXT NOT NULL, attempt TEXT NOT NULL, time BIGINT NOT NULL, PRIMARY KEY (source, attempt)
    )""",
    "CREATE INDEX sign_in_attempts_by_time ON sign_in_attempts (time)",
)
