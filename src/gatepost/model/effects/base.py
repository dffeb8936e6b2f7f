"""What all effects share."""

from typing import ClassVar

from msgspec import Struct

from gatepost.model.call import Span


def _snake_case(name: str) -> str:
    return "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in name).lstrip("_")


class Effect(Struct, kw_only=True, gc=False, tag_field="kind", tag=_snake_case):
    """One thing a call does. Text fields hold `UNKNOWN` for each part that could not be told.

    `saved` marks the effect of code that is stored and does not run in this call. `machine` names the host or
    container where it happens, and is empty for this one.
    """

    span: Span = Span()
    saved: bool = False
    machine: str = ""

    target_field: ClassVar[str] = ""

    @property
    def kind(self) -> str:
        return str(self.__struct_config__.tag)

    @property
    def target(self) -> str:
        """The path, host or name acted on, which a policy can match."""
        return getattr(self, self.target_field) if self.target_field else ""

    def __str__(self) -> str:
        """The effect in plain words, starting with a verb: `deletes /tmp/x`."""
        return f"{self.kind.replace('_', ' ')} {self.target}".rstrip()
