"""Errors that can explain themselves to a person."""


class GatepostError(Exception):
    """The base of every error Gatepost raises. Its text says what happened and what to try."""


class PolicyError(GatepostError):
    """The policy or an option is not valid. Gatepost never falls back to defaults."""


class ExtraMissing(GatepostError, ImportError):
    """A feature needs packages that the plain install leaves out."""


class StoreError(GatepostError):
    """The store cannot be opened, read or written."""


class AuthorityError(GatepostError):
    """A grant cannot be made or handed on. `code` is a stable reason code."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return f"{self.code}: {self.args[1]}"


class OversightError(GatepostError):
    """A person's approval, halt or revocation cannot be carried out."""


class Absent(OversightError):
    """There is no request, grant, pin, entry or case of that name."""


class Unreadable(GatepostError):
    """A call that cannot be inspected. It becomes a refusal, and never leaves the pipeline as an exception."""

    code = "bad_arguments"
    remedy = "Send the arguments again as a JSON object whose text is valid Unicode without NUL bytes."


class OverLimit(Unreadable):
    """A call past one of the limits in `gatepost.model.limits`."""

    code = "over_limit"
    remedy = "Split the work into smaller, flatter calls."


INTERNAL_ERROR = "internal_error"
NOT_JUDGED = frozenset({Unreadable.code, OverLimit.code, INTERNAL_ERROR})
"""The reason codes of a call that could not be judged. No rule may take one as its name."""
