"""Gatepost beside each peer, at the peer's own job."""
