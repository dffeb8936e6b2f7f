"""People's names. A key and an account of one name are one person, whatever the letter case."""

import re
from typing import cast, get_args

from gatepost.model.errors import GatepostError
from gatepost.model.mistakes import unknown
from gatepost.oversight.people import FROM_OIDC
from gatepost.server.access.roles import Role

LONGEST_NAME = 100
_LOCAL = re.compile(rf"[a-z0-9][a-z0-9._@+-]{{0,{LONGEST_NAME - 1}}}")


def folded(name: str) -> str:
    return name.strip().casefold()


def is_local(name: str) -> bool:
    return bool(_LOCAL.fullmatch(name))


def local_name(name: str) -> str:
    if not is_local(folded(name)):
        raise GatepostError(
            f"a person's name has 1 to {LONGEST_NAME} ASCII letters, digits and ._@+-, with no sign first"
        )
    return folded(name)


def person_name(name: str) -> str:
    """The name of a local account, or of one from the OIDC provider."""
    name = folded(name)
    return FROM_OIDC + local_name(name.removeprefix(FROM_OIDC)) if name.startswith(FROM_OIDC) else local_name(name)


def role_named(name: str) -> Role:
    if folded(name) not in get_args(Role):
        raise GatepostError(unknown("role", name, get_args(Role)))
    return cast(Role, folded(name))


def person_role(name: str) -> Role:
    if (role := role_named(name)) == "agent":
        raise GatepostError("a person is a reviewer, an auditor or an admin; an agent has a key, and no account")
    return role
