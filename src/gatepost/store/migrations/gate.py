"""The tables that every gate uses."""

STATEMENTS = (
    "CREATE TABLE entries (seq {serial} PRIMARY KEY, body {bytes} NOT NULL, mac {bytes} NOT NULL)",
    "CREATE TABLE seal (size BIGINT NOT NULL, time BIGINT NOT NULL, checkpoint {bytes} NOT NULL,"
    " signers {bytes} NOT NULL)",
    "CREATE TABLE tiles (level INTEGER NOT NULL, number BIGINT NOT NULL, hashes {bytes} NOT NULL,"
    " PRIMARY KEY (level, number))",
    "CREATE TABLE summaries (block {serial} PRIMARY KEY, body {bytes} NOT NULL)",
    "CREATE TABLE late_arrivals (id TEXT PRIMARY KEY) {by_key}",
    "CREATE TABLE kept (entry TEXT PRIMARY KEY, body {bytes} NOT NULL, expires BIGINT NOT NULL)",
    "CREATE INDEX kept_by_expiry ON kept (expires)",
    "CREATE TABLE open_calls (call {bytes} PRIMARY KEY, fingerprint {bytes} NOT NULL, paid {bytes} NOT NULL,"
    " review TEXT NOT NULL, marks {bytes} NOT NULL, time BIGINT NOT NULL) {by_key}",
    "CREATE TABLE grants (id TEXT PRIMARY KEY, parent TEXT NOT NULL, agent TEXT NOT NULL, shared INTEGER NOT NULL,"
    " created BIGINT NOT NULL, expires BIGINT NOT NULL, ended TEXT NOT NULL, terms {bytes} NOT NULL,"
    " process TEXT NOT NULL DEFAULT '', paused_in TEXT NOT NULL DEFAULT '', lease BIGINT NOT NULL DEFAULT 0)",
    "CREATE INDEX grants_by_pause ON grants (paused_in, agent, ended) WHERE paused_in <> ''",
    "CREATE INDEX grants_by_parent ON grants (parent, ended, expires)",
    "CREATE INDEX grants_by_agent ON grants (agent, ended)",
    "CREATE TABLE meters (meter TEXT PRIMARY KEY, spent TEXT NOT NULL) {by_key}",
    "CREATE TABLE ticks (meter TEXT NOT NULL, number BIGINT NOT NULL, time BIGINT NOT NULL,"
    " PRIMARY KEY (meter, number)) {by_key}",
    "CREATE TABLE marks (mark {bytes} PRIMARY KEY, expires BIGINT NOT NULL) {by_key}",
    "CREATE INDEX marks_by_expiry ON marks (expires)",
    "CREATE TABLE halts (agent TEXT PRIMARY KEY, who TEXT NOT NULL, why TEXT NOT NULL, time BIGINT NOT NULL)",
    "CREATE TABLE reviews (id TEXT PRIMARY KEY, ticket {bytes} NOT NULL, state TEXT NOT NULL,"
    " expires BIGINT NOT NULL, body {bytes} NOT NULL)",
    "CREATE INDEX reviews_by_ticket ON reviews (ticket, expires)",
    "CREATE INDEX reviews_by_state ON reviews (state, expires)",
    "CREATE TABLE pins (id TEXT PRIMARY KEY, subject {bytes} NOT NULL, state TEXT NOT NULL, time BIGINT NOT NULL,"
    " body {bytes} NOT NULL)",
    "CREATE INDEX pins_by_subject ON pins (subject)",
    "CREATE TABLE key_ring (name TEXT PRIMARY KEY, salt {bytes} NOT NULL, body {bytes} NOT NULL)",
)
