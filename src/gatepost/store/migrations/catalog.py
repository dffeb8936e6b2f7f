"""A server's index of the record."""

STATEMENTS: tuple[str, ...] = (
    "CREATE TABLE catalog_batches (batch BIGINT PRIMARY KEY, last_seq BIGINT NOT NULL, earliest BIGINT NOT NULL,"
    " latest BIGINT NOT NULL) {by_key}",
    "CREATE TABLE catalog_postings (term BIGINT NOT NULL, batch BIGINT NOT NULL, items {bytes} NOT NULL,"
    " PRIMARY KEY (term, batch))",
    "CREATE TABLE catalog_hours (start BIGINT PRIMARY KEY, first_batch BIGINT NOT NULL, last_batch BIGINT NOT NULL)"
    " {by_key}",
    "CREATE TABLE catalog_tallies (length BIGINT NOT NULL, start BIGINT NOT NULL, body {bytes} NOT NULL,"
    " PRIMARY KEY (length, start))",
    "CREATE TABLE catalog_verification (id INTEGER PRIMARY KEY, due BIGINT NOT NULL, body {bytes})",
)
