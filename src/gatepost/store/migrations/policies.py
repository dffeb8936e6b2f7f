"""The policies that a server has held."""

STATEMENTS = (
    "CREATE TABLE policies (number INTEGER PRIMARY KEY, who TEXT NOT NULL, why TEXT NOT NULL, time BIGINT NOT NULL,"
    " body TEXT NOT NULL)",
)
