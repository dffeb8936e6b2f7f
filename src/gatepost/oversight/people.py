"""Who did it."""

from gatepost.model.errors import OversightError
from gatepost.read.secrets import mask_secrets
from gatepost.record.arguments import MAX_LABEL_CHARACTERS

FROM_OIDC = "oidc:"
"""How a server starts the name of someone from its OIDC provider. No local account's name has a colon."""


def may_be_one_person(first: str, second: str) -> bool:
    return first.casefold().removeprefix(FROM_OIDC) == second.casefold().removeprefix(FROM_OIDC)


def person(name: str | None) -> str:
    """A name for the record: the one given, or else that of the system's user."""
    if name is None:
        import os
        import pwd

        try:
            return pwd.getpwuid(os.getuid()).pw_name
        except KeyError:
            raise OversightError("this user has no name on the system, so say who you are") from None
    name = " ".join(name.split()) if isinstance(name, str) else ""
    if not name or not name.isprintable() or len(name) > MAX_LABEL_CHARACTERS:
        raise OversightError(f"say who you are, in at most {MAX_LABEL_CHARACTERS} printable characters")
    return mask_secrets(name)
