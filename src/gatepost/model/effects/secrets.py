"""Text that may be a credential. What is plainly one is `code.Secret`."""

from gatepost.model.effects.base import Effect


class PossibleSecret(Effect):
    """A test-mode key, or a value that only might be a credential. The value itself is never kept."""

    provider: str

    target_field = "provider"

    def __str__(self) -> str:
        return f"may hold a secret ({self.provider})"
