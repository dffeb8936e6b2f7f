"""Cloud programs too large to list, whose commands are nouns and then a verb: `compute disks delete NAME`."""

from gatepost.model.effects.resources import Loss
from gatepost.read.programs.resources.table import Command
from gatepost.read.words import word_set

_DESTROYS = frozenset({"delete", "del", "destroy", "remove", "rm", "terminate", "purge", "bulk-delete", "delete-batch"})
_OTHER_VERBS = frozenset(
    {"list", "ls", "get", "show", "describe", "view", "create", "add", "update", "set", "deploy", "help", "find"}
    | {"start", "restart", "ssh", "scp", "call", "invoke", "read", "write", "submit", "publish", "wait", "download"}
)
_DEEPEST_VERB = 7

# Settings, attachments and products of a build: making them again takes no backup. Each is the last word of a noun.
_REPLACEABLE = word_set(
    """tag tags label labels annotation message messages item object blob entity image images manifest cache index
    indexes revision version versions alias deployment job jobs execution executions operation operations task build
    builds run artifact config configuration configurations context component components extension plugin binding
    association attachment permission permissions member assignment rule rules policy policies route alarm alarms
    alert dashboard filter metric mapping notification subscription schedule trigger triggers session connection
    template templates parameter setting settings appsettings cors lifecycle website method integration response stage
    model set kubeconfig comment webhook"""
)


def loss_of(noun: str) -> Loss:
    """What goes with a resource, by its name in words joined with spaces or dashes. An unknown one may hold data."""
    last = noun.replace("-", " ").rpartition(" ")[2]
    return "replaceable" if last in _REPLACEABLE or last.removesuffix("s") in _REPLACEABLE else "data"


def by_verb(command: Command) -> None:
    words = [*command.path, *command.rest]
    for index, word in enumerate(words[:_DEEPEST_VERB]):
        if word in _OTHER_VERBS:
            break
        if index and word in _DESTROYS:
            noun = " ".join(words[:index])
            command.rest = words[index + 1 :]
            command.destroy(noun, loss_of(noun))
            return
    command.opaque()
