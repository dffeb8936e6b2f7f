"""Which server this is, and whether it may be started or contacted."""

import logging
import os
import re
from collections.abc import Sequence
from itertools import pairwise

from gatepost.gate import Gate
from gatepost.gate.vetting import vetted
from gatepost.hosts.common.refusals import Objection
from gatepost.hosts.mcp.checkpoint import Checkpoint
from gatepost.model.call import Call
from gatepost.model.decision import Action, Decision
from gatepost.model.effects.servers import AddServer
from gatepost.model.facts import Facts
from gatepost.read.secrets import mask_secrets
from gatepost.read.servers import remote_server
from gatepost.vet.definitions.judge import Flag
from gatepost.vet.definitions.pins import ServerPins

_TOOL, _LONGEST_LABEL = "connect_mcp_server", 200
_PLAIN_WORD = re.compile(r"[\w@./~][\w@./~+-]*")
_NAMES_A_SECRET = re.compile(r"-.*(?:key|token|secret|pass|auth|credential)|-[pkt]$", re.IGNORECASE)

logger = logging.getLogger("gatepost")


def describe(command: Sequence[str], url: str | None) -> AddServer:
    return remote_server(url) if url else AddServer("", tuple(command), (), os.getcwd())


def pins_of(gate: Gate, server: AddServer, name: str | None) -> ServerPins:
    """Without a name, a server is its address or its command, in which `server.py` is one particular file."""
    words = [os.path.abspath(word) if os.path.isfile(word) else word for word in server.command]
    identity = ["name", name] if name else ["url", server.url] if server.url else ["command", *words]
    label = name or (server.target if server.url else _label(server.command))
    label = mask_secrets(label.encode(errors="replace").decode())
    if gate.server is None:
        return ServerPins(gate.recorder, identity, label[:_LONGEST_LABEL])
    from gatepost.hosts.mcp.fleet_pins import FleetPins

    return FleetPins(gate.recorder, identity, label[:_LONGEST_LABEL])


def _label(command: Sequence[str]) -> str:
    """The program and its first plain operands. The rest of a server's command line often holds credentials."""
    operands = [
        word for before, word in pairwise(command) if _PLAIN_WORD.fullmatch(word) and not _NAMES_A_SECRET.match(before)
    ]
    return " ".join([os.path.basename(command[0]), *operands[:2]])


def objection_to_launch(checkpoint: Checkpoint, server: AddServer) -> str | None:
    """Why the server must not be used. An approval lasts for as long as vetting has the same doubts."""
    gate, call = checkpoint.gate, Call(_TOOL, {}, os.getcwd(), os.path.expanduser("~"))
    decision, known_bad = vetted(Decision(Action.ALLOW, (), (server,)), call, Facts(), {}, gate.policy, gate.state_dir)
    stopping = [finding for finding in decision.findings if finding.action is not Action.ALLOW]
    reasons, advice = [str(finding) for finding in stopping], []
    if checkpoint.audit and not known_bad:
        stopping = []
    elif decision.action is Action.REVIEW:
        doubts = [Flag(finding.rule, finding.message) for finding in stopping if finding.action is Action.REVIEW]
        subject = {"doubts": sorted(f"{doubt.code}: {doubt.message}" for doubt in doubts)}
        pin = checkpoint.pins.see("launch", [("", subject)], doubts)[0].pin
        if pin.state == "pinned":
            # Approving a doubt does not stand in for a check that failed.
            stopping = [finding for finding in stopping if finding.action is Action.DEFER]
            reasons = [str(finding) for finding in stopping]
        elif pin.state == "held":
            advice = [f"To use it anyway, a person runs `gatepost pins approve {pin.id}` and starts it again."]
        else:
            advice = [f"A person rejected it: see `gatepost pins {pin.id}`."]
    if not stopping:
        for finding in decision.findings:
            logger.warning("%s: %s", finding.rule, finding.message)
        return None
    checkpoint.refuse(_TOOL, Objection(stopping[0].rule, stopping[0].message, stopping[0].remedy))
    verb = "contact" if server.url else "start"
    return mask_secrets(" ".join([f"Gatepost did not {verb} this MCP server.", *reasons, *advice]))
