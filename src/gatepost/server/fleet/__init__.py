"""Deciding and recording for agents."""
