"""Listing past requests by when they were opened. Those from before count as the oldest."""

STATEMENTS = (
    "ALTER TABLE reviews ADD COLUMN opened BIGINT NOT NULL DEFAULT 0",
    "CREATE INDEX reviews_by_opening ON reviews (state, opened, id)",
)
