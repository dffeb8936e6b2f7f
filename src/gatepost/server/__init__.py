"""One gate for a fleet: the HTTP API and the console. Replicas share nothing but the store.

Invariants:
- A route that does not say who may use it is closed to everyone.
- Nothing is acknowledged before it is committed.
- No request makes the server read a file or contact an address that the request names.
"""
