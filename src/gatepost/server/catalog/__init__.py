"""What the API and the console show, as plain functions of a `Recorder` that stay quick on a long record.

Invariants:
- The index holds no values and only points: whatever is shown is read from the entries, and their MACs are checked.
- Entries are indexed in batches, each once, in the transaction that moves the cursor. Reads add the rest themselves.
- No read does work in proportion to the record's length.
"""
