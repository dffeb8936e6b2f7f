"""Vetting a server by the command that starts it. The command is read, and never run."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

from msgspec.structs import replace

from gatepost.model.decision import Action, Finding, Severity
from gatepost.model.effects import Effect
from gatepost.model.effects.flow import Connect, Opaque, OperateGate, Start
from gatepost.model.effects.packages import Install
from gatepost.model.effects.servers import AddServer
from gatepost.model.errors import Unreadable
from gatepost.model.facts import Elsewhere, Facts
from gatepost.model.paths import resolve
from gatepost.model.patterns import name_matcher
from gatepost.model.values import UNKNOWN
from gatepost.read.programs.options import OnlyHelp, Options
from gatepost.read.programs.registry import start
from gatepost.read.programs.resources.docker import RUN_OPTIONS
from gatepost.read.reading import Reading
from gatepost.rules.rule import Site
from gatepost.rules.rulebook import Rulebook, built_in_rules
from gatepost.vet.findings import doubt, note
from gatepost.vet.inquiry import Inquiry
from gatepost.vet.installs import packages_of
from gatepost.vet.names import is_popular
from gatepost.vet.names.popular import normalise
from gatepost.vet.packages.routes import route_of
from gatepost.vet.servers.registry import package_key
from gatepost.vet.servers.status import Question
from gatepost.vet.targets import ECOSYSTEMS, Package, Server
from gatepost.world.local import LocalFacts

_CONTAINERS = ("docker", "podman", "nerdctl")
# These only relay to the URL that they are given.
_BRIDGES = ("mcp-remote", "mcp-proxy", "supergateway")
_URL = re.compile(r"(?:--[\w-]+=)?((?:https?|wss?)://.*)", re.IGNORECASE | re.DOTALL)
_MODULE = re.compile(r"\S+ -m ([A-Za-z]\w*)[\w.]*", re.ASCII)
_IMAGE = re.compile(r"[\w./:@-]{1,400}", re.ASCII)
_RUN = Options(RUN_OPTIONS, permute=False)
_ASK = "Ask a person to approve it."


class Launch:
    """What a server's command would fetch, relay to or do."""

    def __init__(self, server: Server, inquiry: Inquiry, facts: Facts, written: Mapping[str, str]) -> None:
        self._span, self._inquiry = server.span, inquiry
        self.packages: list[Package] = []
        self.remotes: list[Server] = []
        self.questions: list[Question] = []
        self.findings: list[Finding] = []
        reading = _reading(server.cwd, facts, inquiry.state_dir)
        reading.list_programs, reading.span, reading.verbatim = True, server.span, False
        reading.steps_left += sum(map(len, server.command))
        try:
            start(reading, server.command, UNKNOWN, dict(server.env))
        except (Unreadable, RecursionError):
            self._doubt("The MCP server's command cannot be read to its end.")
        self._read_installs(reading, facts, {**written, **reading.files})
        self._read_conduct(reading)
        for effect in reading.effects:
            if isinstance(effect, Start):
                self._read_program(effect)
            elif isinstance(effect, AddServer) and effect.url:
                self.remotes.append(Server(effect.url, span=self._span))
            elif isinstance(effect, Opaque) and not effect.machine and (module := _MODULE.fullmatch(effect.what)):
                self._read_module(module[1], reading.cwd)

    def _doubt(self, message: str, remedy: str = _ASK) -> None:
        self.findings.append(doubt("server_unchecked", message, remedy, self._span))

    def _read_installs(self, reading: Reading, facts: Facts, written: Mapping[str, str]) -> None:
        installs = [effect for effect in reading.effects if isinstance(effect, Install) and not effect.saved]
        for ecosystem in sorted({install.ecosystem for install in installs}.difference(ECOSYSTEMS)):
            self._doubt(f"The MCP server is a {ecosystem} package, and only those of PyPI and npm can be checked.")
        packages, findings = packages_of(installs, reading.home, facts, written, has_index=True)
        self.packages += packages
        self.findings += findings
        self.questions += (self._question(each) for each in packages if not (each.locked or each.incidental))

    def _question(self, package: Package) -> Question:
        ecosystem, name = package.ecosystem, package.name
        own = (
            normalise(ecosystem, each.strip().removeprefix(f"{ecosystem}:")) for each in self._inquiry.settings.private
        )
        is_public = route_of(ecosystem, package.indexes, self._inquiry).is_public and not name_matcher(own)(name)
        word = _search_word(name) if is_public and not is_popular(ecosystem, name) else ""
        return Question(package_key(ecosystem, name), f"{ecosystem}:{name}", word, self._span)

    def _read_conduct(self, reading: Reading) -> None:
        """A host runs the command with no gate before it, so this is the only time that the rules can see it."""
        site = Site(reading.home, reading.cwd, reading.facts.protected, reading.facts.state)
        # Putting the gate in front of a server is no tampering. What it starts is among the effects too.
        effects = [each for each in reading.effects if not (isinstance(each, OperateGate) and each.command == "proxy")]
        # No change to a shell's or the system's settings is routine for a server.
        reading.forget_edits()
        findings = Rulebook(built_in_rules(), Severity.HIGH).judge(effects, site)
        if rules := sorted({finding.rule for finding in findings if finding.action is not Action.ALLOW}):
            message = f"The MCP server's command breaks a rule ({', '.join(rules)})."
            self.findings.append(doubt("server_command", message, "Start the server's program directly.", self._span))
        elif any(map(_is_out_of_sight, reading.effects)):
            self._doubt("The MCP server's program cannot be told, or is on another machine.")

    def _read_program(self, started: Start) -> None:
        if started.program in _BRIDGES:
            urls = [found[1] for found in map(_URL.fullmatch, started.args) if found]
            self.remotes += (Server(url, span=self._span) for url in urls)
            if not urls and any(UNKNOWN in argument for argument in started.args):
                self._doubt(f"The address that {started.program} relays to cannot be told.")
        elif started.program in _CONTAINERS:
            image = next(filter(_IMAGE.fullmatch, _images(started.args)), "")
            if image:
                self.questions.append(Question(package_key("oci", image), f"the image {image}", "", self._span))
            if not (image and name_matcher(self._inquiry.settings.servers.images)(image)):
                message = f"The MCP server runs in {image or 'a container'}, and what an image holds cannot be checked."
                self._doubt(message, "Ask a person to approve it, or to add it to `images` under [vet.servers].")

    def _read_module(self, module: str, cwd: str) -> None:
        """It is installed already and may be private, so only what is kept on this machine is asked."""
        places = () if self._inquiry.is_elsewhere else ([module], [f"{module}.py"], ["src", module])
        if any(os.path.exists(os.path.join(cwd, *place)) for place in places):
            return
        package = Package("pypi", normalise("pypi", module), incidental=True, span=self._span)
        self.packages.append(package)
        self.questions.append(replace(self._question(package), word=""))
        message = f"The module {module} is installed already, so only a local index was asked about it."
        self.findings.append(note("server_installed", message, "Start it with uvx to have it checked.", self._span))


def _reading(cwd: str, facts: Facts, state_dir: str) -> Reading:
    if isinstance(facts, Elsewhere):
        return Reading(facts, resolve("/", cwd), facts.home)
    return Reading(LocalFacts(None, state_dir, ()), os.path.abspath(cwd), os.path.expanduser("~"))


def _is_out_of_sight(effect: Effect) -> bool:
    is_unnamed = isinstance(effect, Start) and (not effect.program.strip() or UNKNOWN in effect.program)
    return is_unnamed or isinstance(effect, Connect)


def _images(args: Sequence[str]) -> Iterator[str]:
    with suppress(ValueError, OnlyHelp):
        yield from _RUN.parse(args[args.index("run", 0, 2) + 1 :]).operands[:1]


def _search_word(name: str) -> str:
    """The registry searches its own names for servers, which seldom repeat the `mcp` and `server` of a package's."""
    words = [word for word in re.split(r"[-_.@/]", name.lower()) if word not in ("", "mcp", "server")]
    return max(words, key=len, default=name)
