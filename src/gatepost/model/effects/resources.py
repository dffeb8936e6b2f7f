"""Effects on things that are not files: tables, volumes, clusters, cloud resources."""

from typing import Literal

from gatepost.model.effects.base import Effect

Domain = Literal["database", "disk", "container", "cluster", "infrastructure", "cloud", "hosting"]

Loss = Literal["data", "service", "replaceable"]
"""What goes with a resource: stored data or identity, something that is serving, or only what can be made again."""

_DETERMINERS = frozenset({"a", "an", "all", "every", "the", "what", "whatever"})


class Destroy(Effect):
    """A resource is removed or emptied. `what` names its type in plain words (`table`, `all unused volumes`)."""

    domain: Domain
    what: str
    name: str = ""
    loss: Loss = "data"

    target_field = "name"

    def __str__(self) -> str:
        return f"destroys {_named(self.what, self.name)}"


class ApplyUnseen(Effect):
    """Infrastructure is changed to match its description, with no plan saved first and no prompt."""

    tool: str

    target_field = "tool"

    def __str__(self) -> str:
        return f"changes infrastructure as {self.tool} sees fit, with nobody shown the plan"


class MakePublic(Effect):
    """A resource is opened to anyone on the internet."""

    what: str
    name: str = ""

    target_field = "name"

    def __str__(self) -> str:
        return f"opens {_named(self.what, self.name)} to the public"


class DropSafeguard(Effect):
    """Something that records or prevents damage is switched off: an audit trail, a lock, branch protection."""

    what: str
    name: str = ""

    target_field = "name"

    def __str__(self) -> str:
        return f"switches off {_named(self.what, self.name)}"


def _named(what: str, name: str) -> str:
    if name:
        return f"{what} {name}"
    return what if what.partition(" ")[0] in _DETERMINERS else f"the {what}"
