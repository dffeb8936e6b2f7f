"""Gatepost's own command line."""

from gatepost.model.effects.flow import OperateGate
from gatepost.model.values import UNKNOWN
from gatepost.read.lazy import regex
from gatepost.read.programs.options import Options
from gatepost.read.programs.registry import Run, program
from gatepost.read.servers import remote_server

_OPTIONS = Options("policy= url= header-env= port= name= agent= wait= h|help")

# Any command not listed counts as operating the gate, so that a new one is protected from the start.
_ONLY_LOOK = frozenset(
    {"check", "scan", "vet", "log", "rules", "tree", "verify", "reviews", "replay", "doctor", "demo", "halts"}
    | {"review-history", "completion"}
)
_PART_THAT_LOOKS = regex(
    r"record(?: key| checkpoint)?|intel(?: status)?|pins(?: [0-9a-f]+)?|policy(?: schema| (?:check|suggest)(?: .*)?)?"
)


@program("gatepost")
def gatepost(run: Run) -> str:
    parsed = _OPTIONS.parse(run.args)
    operands = parsed.operands
    if operands and operands[0] not in _ONLY_LOOK and not _PART_THAT_LOOKS.fullmatch(" ".join(operands)):
        run.reading.emit(OperateGate(str(operands[0])))
    if operands[:1] == ["proxy"]:
        for url in parsed.values("url"):
            run.reading.emit(remote_server(url))
        run.spawn(operands[1:], stdin=UNKNOWN)
    return UNKNOWN
