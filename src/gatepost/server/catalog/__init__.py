"""The index and the tallies that keep pages quick on a long record."""
