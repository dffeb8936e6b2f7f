"""The keys of `gatepost.toml` and their types."""

from typing import Any

from msgspec import Struct

from gatepost.authority.authority import Authority
from gatepost.authority.sessions import Labels
from gatepost.model.call import ToolShape
from gatepost.model.patterns import Patterns
from gatepost.oversight.breakers import BreakersTable
from gatepost.oversight.envelope import EnvelopeTable
from gatepost.oversight.requests import ReviewsTable
from gatepost.policy.keeping import RecordTable
from gatepost.vet.settings import VetTable


class CallExample(Struct, frozen=True):
    """An example that is not a shell command."""

    tool: str
    """The tool's name."""
    input: dict[str, Any]
    """Its arguments."""


class AllowTable(Struct, frozen=True, omit_defaults=True):
    """`[[allow]]`: an effect that is permitted in a named place."""

    effect: Patterns
    """A kind of effect, or a list of them."""
    paths: Patterns = []
    """Each path and all that is under it. A relative one starts at the policy's folder."""
    hosts: Patterns = []
    """Host names. `*.corp.example` is every host below that domain."""
    names: Patterns = []
    """Other targets, such as tables and branches."""
    rule: str | None = None
    """Only against this rule."""
    cwd: str | None = None
    """Only for calls that start in this folder or below."""
    machine: str | None = None
    """On this remote host or container, and not on this machine."""
    stops: list[str | CallExample] = []
    """Examples that must still be stopped."""
    passes: list[str | CallExample] = []
    """Examples that must be allowed."""


class RuleTable(Struct, frozen=True, omit_defaults=True):
    """`[[rule]]`: a rule of the user's own."""

    name: str
    """Its reason code, in snake_case."""
    effect: str
    """The kind of effect that it judges."""
    message: str
    """Why the call is stopped."""
    remedy: str
    """A safer way."""
    match: dict[str, bool | int | Patterns] = {}
    """Fields of the effect that must all match."""
    unless: dict[str, bool | int | Patterns] = {}
    """Fields that excuse the effect if they all match."""
    severity: str = "high"
    """It stops a call if this reaches `block_at`."""
    action: str = "review"
    """Whether a person may release the call."""
    stops: list[str | CallExample] = []
    """Examples that it must find."""
    passes: list[str | CallExample] = []
    """Examples that must be allowed."""
    safer: str | CallExample | None = None
    """The remedy as a call, which must be allowed."""


class PolicyFile(Struct, frozen=True, omit_defaults=True):
    """A gate's options, and what it changes in the built-in rules."""

    mode: str = "enforce"
    """`audit` only reports the findings of inspection, and records what enforcement would have done."""
    block_at: str = "high"
    """The severity from which a finding stops a call."""
    fail_open: bool = False
    """Whether an install or a connection proceeds when a vetting service cannot be reached."""
    project_root: str | None = None
    """The project's folder. Turns on the check of imports."""
    plugins: list[str] = []
    """The entry points in `gatepost.rules` to load rules from."""
    severity: dict[str, str] = {}
    """Another severity for a rule, by its name, or `off`."""
    allow: list[AllowTable] = []
    """Effects that are permitted in named places."""
    tools: dict[str, ToolShape] = {}
    """Which argument of a tool holds what, by the tool's name."""
    rule: list[RuleTable] = []
    """Rules of your own."""
    scopes: dict[str, Patterns] = {}
    """Named lists of tools, for authorities."""
    authority: dict[str, Authority] = {}
    """What each agent may do, by its name."""
    labels: Labels = Labels()
    """A session that has read private data and untrusted content needs a person before it sends anything out."""
    requires: dict[str, Patterns] = {}
    """By tool, the tools that must have completed earlier in the session."""
    cedar: str | None = None
    """A file of Cedar policies, as a further check that can only refuse."""
    envelope: dict[str, EnvelopeTable] = {}
    """Which calls of each agent proceed, wait for a person or are refused."""
    reviews: ReviewsTable = ReviewsTable()
    """How people answer the calls that wait."""
    breakers: BreakersTable | None = None
    """When an agent is halted without a person."""
    record: RecordTable = RecordTable()
    """Which values are kept beside the record, and for how long."""
    vet: VetTable = VetTable()
    """How packages and MCP servers are vetted."""
