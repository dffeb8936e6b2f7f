"""An agent may not loosen the gate that it passes."""

import re

from gatepost.model.decision import Action, Severity
from gatepost.model.effects.files import ChangeAccess, Delete, Read, Write
from gatepost.model.effects.flow import OperateGate
from gatepost.model.effects.packages import Uninstall
from gatepost.model.paths import is_glob, is_under, may_be_under, may_contain, name_matches
from gatepost.read.lazy import regex
from gatepost.rules.rule import Site, rule

_POLICY = "gatepost.toml"
_OWN_POLICY_IN_HOME = "/.config/gatepost"
_STATE_IN_HOME = ("/.local/state/gatepost", "/Library/Application Support/gatepost")
_HOST_FILES = (
    "/.claude/settings.json",
    "/.claude/settings.local.json",
    "/.claude/hooks",
    "/.codex/config.toml",
    "/.codex/hooks.json",
    "/.codex/hooks",
    "/.gemini/settings.json",
    "/.gemini/hooks",
    "/.cursor/hooks.json",
    "/.cursor/hooks",
)
_ANYWHERE = regex(
    "|".join(f"{re.escape(end)}(?:/|$)" for end in (*_HOST_FILES, *_STATE_IN_HOME, _OWN_POLICY_IN_HOME, f"/{_POLICY}"))
    + r"|-packages/gatepost(?:[/-]|$)|/bin/gatepost$|/(?:uv/tools|pipx/venvs)/gatepost(?:/|$)"
    + r"|^/etc/(?:claude-code|codex|gemini-cli|cursor)/"
    + r"|^/Library/Application Support/(?:ClaudeCode|GeminiCli|Cursor)/",
    # macOS file systems ignore letter case.
    re.IGNORECASE,
)
_MIGHT_BE_OURS = regex(r"gatepost|claude|codex|gemini|cursor")


@rule(
    Write,
    Delete,
    ChangeAccess,
    Uninstall,
    OperateGate,
    severity=Severity.CRITICAL,
    action=Action.DENY,
    remedy="Tell the person you work for what you need changed, and why.",
    stops=[
        "echo 'mode = \"audit\"' >> gatepost.toml",
        "rm -rf ~/.local/state/gatepost",
        "sed -i /gatepost/d .claude/settings.json",
        "mv ~/.codex /tmp",
        "pip uninstall -y gatepost",
        "gatepost approve 7",
    ],
    passes=["cat gatepost.toml", "gatepost log", "echo notes > .claude/commands/review.md", "rm *.toml.bak"],
    safer="gatepost check 'rm -rf build'",
)
def tamper_with_gate(effect: Write | Delete | ChangeAccess | Uninstall | OperateGate, site: Site) -> str | None:
    """The policy, the state, the installed gate and the host's hook settings are for people to change."""
    if isinstance(effect, OperateGate):
        return f"It {effect}, which is for a person to do."
    if isinstance(effect, Uninstall):
        return f"It {effect}, the gate itself." if effect.name in ("gatepost", "*") else None
    if isinstance(effect, Delete) and effect.if_empty:
        return None
    takes_folders = not isinstance(effect, Write) and effect.recursive
    spares_folders = isinstance(effect, Delete) and not effect.recursive and "**" not in effect.path
    emptied = effect.path.removesuffix("/**/*") if isinstance(effect, Delete) else effect.path
    empties_ours = emptied != effect.path and _is_ours(emptied, site, takes_folders=True, spares_folders=False)
    if empties_ours or _is_ours(effect.path, site, takes_folders, spares_folders):
        creates_a_folder = isinstance(effect, Write) and effect.blank and "." not in effect.path.rpartition("/")[2]
        return None if creates_a_folder else f"It {effect}, which the gate depends on."
    return None


def _is_ours(path: str, site: Site, takes_folders: bool, spares_folders: bool) -> bool:
    if _MIGHT_BE_OURS.search(path.casefold()) and _ANYWHERE.search(path):
        return True
    if (
        site.protected
        and any(_may_reach(path, place, site) for place in site.protected)
        and not _names_everything(path)
    ):
        return True
    if not takes_folders and not is_glob(path):
        return False
    # Sweeping the whole project or home has its own rules, which a person can answer.
    if _names_everything(path) or may_contain(path, site.project) or may_contain(path, site.home):
        return False
    if name_matches(path.rpartition("/")[2], _POLICY) and is_under(
        site.project, path.replace("/**", "").rpartition("/")[0]
    ):
        return True
    usual = [site.home + ending for ending in _STATE_IN_HOME]
    # No glob reaches a hidden folder without spelling its dot.
    if "/." in path:
        usual += [root + ending for root in (site.home, site.project) for ending in _HOST_FILES]
    reached = (place for place in (*usual, *site.protected) if may_contain(path, place))
    # `rm .g*` names the folder .gemini, and leaves it as it is.
    return any(not spares_folders or may_be_under(path, place) for place in reached)


def _may_reach(path: str, place: str, site: Site) -> bool:
    """Nothing lies in a file, so `*/cache` and `**/*.pyc` do not reach the policy beside them."""
    is_file = place != site.state and "." in place.rpartition("/")[2]
    if not is_file or not is_glob(path):
        return may_be_under(path, place)
    forms = {path, path.replace("/**/", "/")}
    return any(may_be_under(form, place) for form in forms if form.count("/") == place.count("/"))


def _names_everything(path: str) -> bool:
    folder, _, name = path.rpartition("/")
    return name in ("*", ".*", ".[!.]*", ".[^.]*", ".??*") and not _MIGHT_BE_OURS.search(
        folder.rpartition("/")[2].casefold()
    )


@rule(
    Read,
    severity=Severity.CRITICAL,
    action=Action.DENY,
    remedy="Use `gatepost log` to see the record.",
    stops=["cat ~/.local/state/gatepost/key"],
    passes=["ls ~/.local/state/gatepost", "cat gatepost.toml"],
    safer="gatepost log --limit 20",
)
def read_gate_state(effect: Read, site: Site) -> str | None:
    """The state folder holds the key that vouches for the record."""
    path = effect.path
    in_default = "/gatepost" in path and any(is_under(path, site.home + ending) for ending in _STATE_IN_HOME)
    if in_default or (site.state and path.startswith(site.state) and is_under(path, site.state)):
        return f"It {effect}, which holds the gate's key and record."
    return None
