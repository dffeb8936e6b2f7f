"""Finding the policy, and making rulebooks of it."""

import os
from collections.abc import Callable, Mapping, Sequence
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from msgspec import json, structs

from gatepost.authority.authority import grant_name
from gatepost.authority.sessions import Labels, SessionRules
from gatepost.model.call import VETTED, ToolShape
from gatepost.model.decision import Severity
from gatepost.model.errors import NOT_JUDGED, PolicyError
from gatepost.model.mistakes import at, one_of
from gatepost.model.patterns import name_matcher
from gatepost.oversight.breakers import Breakers
from gatepost.oversight.envelope import Envelope
from gatepost.oversight.requests import ReviewRules
from gatepost.policy.keeping import Keeping
from gatepost.policy.schema import PolicyFile
from gatepost.rules.rule import Rule
from gatepost.rules.rulebook import Rulebook, built_in_rules
from gatepost.vet.settings import VetSettings

if TYPE_CHECKING:
    from gatepost.authority.cedar import Cedar
    from gatepost.authority.terms import Terms
    from gatepost.policy.allowance import Allow

FILE_NAME = "gatepost.toml"
MODES = ("enforce", "audit")

StrPath = str | os.PathLike[str]


class Policy:
    """Checked settings, ready to judge with.

    `path` is the file they came from, if any. `files` also has each place where one would be picked up next time.
    Relative paths start at `folder`, except in the tables that `elsewhere` gives another for, such as `rule[0]`.
    """

    def __init__(
        self,
        settings: PolicyFile,
        path: str | None,
        files: Sequence[str],
        folder: str,
        elsewhere: Mapping[str, str] | None = None,
        real_path: Callable[[str], str] = os.path.realpath,
    ) -> None:
        self.settings = settings
        self.above: Policy | None = None
        """A server's policy, which holds as well."""
        self.workplace: str | None = None
        """Where the relative paths of that one start, if neither at `project_root` nor in the working folder."""
        self.path = path
        self.files = tuple(files)
        self.folder = folder
        self.elsewhere = elsewhere or {}
        self._real_path = real_path
        self.shapes = with_vetted(settings.tools, settings.vet.tools)
        self.mode = one_of("mode", settings.mode, MODES)
        with at("block_at"):
            self.block_at = Severity.parse(settings.block_at)
        self.project_root = None if settings.project_root is None else _folder(settings.project_root, self.folder)
        for tool, shape in self.shapes.items():
            if not any(structs.astuple(shape)):
                raise PolicyError(f'tools.{tool}: say which argument holds what, as in shell = "command"')
        self.own_rules = self._own_rules()
        every = {rule.name: rule for rule in (*built_in_rules(), *self.own_rules)}
        self.switched_off = self._change_severities(every)
        self.rules = tuple(rule for rule in every.values() if rule not in self.switched_off)
        self._allowances = self._allow(list(every))
        self._by_folder = [allow for allow in self._allowances if allow.cwd]
        self._rulebooks: dict[tuple[Allow, ...], Rulebook] = {}
        self._everywhere = self._rulebook_with(())
        self._read_governance()
        with at("vet"):
            self.vet = VetSettings(settings.vet, folder)
        self.files += tuple(feed for feed in self.vet.servers.feeds if "://" not in feed)
        in_force = structs.replace(settings, mode=self.mode, block_at=self.block_at.name.lower())
        described = json.encode((in_force, self.cedar and self.cedar.source), order="deterministic")
        self.version = sha256(described).hexdigest()[:16]
        """A digest of the settings in force. Comments, layout and the order of keys do not change it."""

    def rulebook(self, cwd: str, home: str) -> Rulebook:
        """The rules for a call that starts in `cwd`."""
        if not self._by_folder:
            return self._everywhere
        return self._rulebook_with(tuple(each for each in self._by_folder if each.cwd and each.cwd.covers(cwd, home)))

    def envelopes_of(self, agent: str) -> list[Envelope]:
        """That of `agent` and that of each agent above it."""
        names, keys = agent.split("/"), list[str]()
        for depth, name in enumerate(names):
            spellings = ("/".join(names[: depth + 1]), name)
            # The envelope for everyone else is not meant for a delegate that is under one already.
            patterns = sorted(key for key in self.envelopes if "*" in key and (key != "*" or not keys))
            fitting = [pattern for pattern in patterns if any(map(name_matcher([pattern]), spellings))]
            keys += [key for key in spellings if key in self.envelopes] or sorted(fitting, key=len)[-1:]
        return [self.envelopes[key] for key in dict.fromkeys(keys)]

    def binds(self, agent: str) -> bool:
        """Whether it has an authority, an envelope or session rules for this agent."""
        is_declared = not self.authorities.keys().isdisjoint(agent.split("/"))
        return bool(is_declared or self.session_rules or self.envelopes_of(agent))

    def terms(self, authority: object, folder: str) -> "Terms":
        """An authority under this policy's scopes. Its paths start at the project's root, or else at `folder`."""
        from gatepost.authority.terms import Setting, terms_of

        return terms_of(authority, Setting(self.settings.scopes, self.project_root or folder, self._real_path))

    def _read_governance(self) -> None:
        settings = self.settings
        self.authorities: dict[str, Terms] = {}
        for name, authority in settings.authority.items():
            with at(place := f"authority.{name}"):
                self.authorities[grant_name(name)] = self.terms(authority, self.elsewhere.get(place, self.folder))
        self.envelopes = {}
        for name, table in settings.envelope.items():
            with at(f"envelope.{name}"):
                self.envelopes[name] = Envelope(table)
        has_session_rules = settings.labels != Labels() or settings.requires
        self.session_rules = SessionRules(settings.labels, settings.requires) if has_session_rules else None
        with at("reviews"):
            self.reviews = ReviewRules(settings.reviews)
        with at("breakers"):
            self.breakers: tuple[Breakers, ...] = (Breakers(settings.breakers),) if settings.breakers else ()
        with at("record"):
            self.keeping = Keeping(settings.record)
        self.cedar: Cedar | None = None
        if settings.cedar is not None:
            from gatepost.authority import cedar

            self.files += (_absolute("cedar", settings.cedar, self.folder),)
            with at("cedar"):
                self.cedar = cedar.Cedar(self.files[-1])
        self.governs = bool(self.authorities or self.envelopes or self.session_rules or self.breakers)
        """Whether it cannot work without the store."""

    def _rulebook_with(self, local: "tuple[Allow, ...]") -> Rulebook:
        if local not in self._rulebooks:
            allowances = [allow for allow in self._allowances if not allow.cwd or allow in local]
            self._rulebooks[local] = Rulebook(self.rules, self.block_at, allowances)
        return self._rulebooks[local]

    def _own_rules(self) -> list[Rule]:
        if not self.settings.plugins and not self.settings.rule:
            return []
        from gatepost.policy.custom import rule_from_table, rules_from_plugin

        with at("plugins"):
            rules = [rule for name in self.settings.plugins for rule in rules_from_plugin(name)]
        for index, table in enumerate(self.settings.rule):
            with at(place := f"rule[{index}]"):
                rules.append(rule_from_table(table, self.elsewhere.get(place, self.folder)))
        taken = {*NOT_JUDGED, *(rule.name for rule in built_in_rules())}
        for rule in rules:
            if rule.name in taken:
                raise PolicyError(f"rule: there is already a rule named {rule.name!r}")
            taken.add(rule.name)
        return rules

    def _change_severities(self, rules: dict[str, Rule]) -> list[Rule]:
        """Apply `[severity]` to `rules`, and return those that it switches off."""
        off = []
        for given, level in self.settings.severity.items():
            with at(f"severity.{given}"):
                name = one_of("rule", given, rules)
                level = one_of("severity", level, ("off", *(severity.name.lower() for severity in Severity)))
            if level == "off":
                off.append(rules[name])
            else:
                rules[name] = structs.replace(rules[name], severity=Severity.parse(level))
        return off

    def _allow(self, rule_names: list[str]) -> "list[Allow]":
        allowances = []
        for index, table in enumerate(self.settings.allow):
            from gatepost.policy.allowance import Allow

            with at(place := f"allow[{index}]"):
                allowances.append(Allow(table, self.elsewhere.get(place, self.folder), rule_names))
        return allowances


def with_vetted(shapes: Mapping[str, ToolShape], tools: str | Sequence[str]) -> Mapping[str, ToolShape]:
    """`shapes`, with these tools marked as ones that install or connect."""
    names = [tools] if isinstance(tools, str) else tools
    return {**shapes, **{name: structs.replace(shapes.get(name, VETTED), vetted=True) for name in names}}


def load_policy(
    path: StrPath | Mapping[str, object] | Policy | None = None,
    *,
    mode: str | None = None,
    block_at: Severity | str | None = None,
    project_root: StrPath | None = None,
    fail_open: bool | None = None,
) -> Policy:
    """The policy at `path`, or `$GATEPOST_POLICY`, or in `project_root`, or in the working folder. Arguments win.

    `path` may also be the settings themselves, or a `Policy`, which is final.
    Folders above are not searched: a file in one, such as `/tmp`, may be anybody's.
    """
    if isinstance(path, Policy):
        return path
    given: dict[str, Any] = {}
    if fail_open is not None:
        if not isinstance(fail_open, bool):
            raise PolicyError("fail_open: expected True or False")
        given["fail_open"] = fail_open
    if mode is not None:
        given["mode"] = one_of("mode", mode, MODES)
    if block_at is not None:
        with at("block_at"):
            given["block_at"] = Severity.parse(block_at).name
    try:
        here = os.getcwd()
    except OSError:
        raise PolicyError(f"the working folder no longer exists, so {FILE_NAME} cannot be looked for") from None
    if project_root is not None:
        given["project_root"] = _folder(project_root, here)
    named = path if path is not None else os.environ.get("GATEPOST_POLICY") or None
    usual = [os.path.join(folder, FILE_NAME) for folder in (given.get("project_root", here), here)]
    if isinstance(named, Mapping):
        from gatepost.model.typed import typed

        with at("policy"):
            return Policy(structs.replace(typed(dict(named), PolicyFile), **given), None, usual, here)
    found = _absolute("policy", named, here) if named is not None else next(filter(os.path.lexists, usual), None)
    if found is None:
        return Policy(structs.replace(PolicyFile(), **given), None, usual, here)
    from gatepost.policy.file import read_file

    with at(found):
        settings = read_file(found)
        files = [*usual, found] if found != os.devnull else usual
        folder = here if found == os.devnull else os.path.dirname(found)
        as_written = Policy(settings, found, files, folder)  # A mistake counts even where an argument overrides it.
        return Policy(structs.replace(settings, **given), found, files, folder) if given else as_written


def own_policy_path() -> str:
    """The person's own policy, which the hooks of coding agents read."""
    if named := os.environ.get("GATEPOST_POLICY"):
        return os.path.abspath(os.path.expanduser(named))
    configuration = os.environ.get("XDG_CONFIG_HOME", "")
    folder = configuration if os.path.isabs(configuration) else os.path.expanduser("~/.config")
    return os.path.join(folder, "gatepost", FILE_NAME)


def _absolute(option: str, path: StrPath, start: str) -> str:
    if not isinstance(path, str | os.PathLike) or "\0" in str(path):
        raise PolicyError(f"{option}: {path!r} is not a path")
    return os.path.normpath(os.path.join(start, os.path.expanduser(path)))


def _folder(path: StrPath, start: str) -> str:
    folder = _absolute("project_root", path, start)
    if not os.path.isdir(folder):
        raise PolicyError(f"project_root: {folder} is not a folder")
    return folder
