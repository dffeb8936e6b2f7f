"""The first half of the pipeline: read a call into effects and judge them. It raises nothing and stores nothing."""

import os
from collections.abc import Mapping
from functools import cache, lru_cache

from gatepost.model.call import Call, ToolShape
from gatepost.model.decision import Action, Decision, Severity, objection
from gatepost.model.errors import INTERNAL_ERROR, NOT_JUDGED, OverLimit, Unreadable
from gatepost.model.facts import Facts
from gatepost.model.limits import BASE_STEPS
from gatepost.model.paths import resolve
from gatepost.read.reading import Reading
from gatepost.read.secrets.report import masked
from gatepost.read.tools import read_call
from gatepost.rules.rule import Site
from gatepost.rules.rulebook import Rulebook, built_in_rules
from gatepost.world.project import ProjectFacts

StrPath = str | os.PathLike[str]

_NO_FACTS = Facts()
_NO_SHAPES: Mapping[str, ToolShape] = {}


def evaluate(
    tool: str,
    input: Mapping[str, object],
    *,
    cwd: StrPath | None = None,
    home: StrPath | None = None,
    block_at: Severity | str = Severity.HIGH,
    project_root: StrPath | None = None,
) -> Decision:
    """Inspect one call under the built-in rules: no policy file, no store, no network.

    `cwd` and `home` default to the process's and need not exist. `project_root` turns on the check of imports.
    """
    rulebook = _default_rulebook(block_at)
    try:
        facts = _NO_FACTS if project_root is None else _project_facts(absolute(project_root))
        call = Call(tool, input, absolute(cwd) if cwd else os.getcwd(), absolute(home or "~"))
    except (OSError, TypeError) as error:
        return refusal(Unreadable(f"Its folder cannot be told: {error}."))
    return assess(call, facts, rulebook)[0]


def assess(
    call: Call, facts: Facts, rulebook: Rulebook, shapes: Mapping[str, ToolShape] = _NO_SHAPES, steps: int = BASE_STEPS
) -> tuple[Decision, Mapping[str, str]]:
    """The verdict of inspection, and the content of each file that the call would write."""
    try:
        reading = Reading(facts, call.cwd, call.home, steps_left=steps, list_programs=rulebook.judges_programs)
        read_call(reading, call, shapes)
        site = Site(call.home, facts.project_root or call.cwd, facts.protected, facts.state, reading.is_own)
        findings = rulebook.judge(reading.effects, site)
        reading.forget_edits()  # They can hold lines from the disk, which the caller may have no right to see.
        decision = Decision(findings[0].action if findings else Action.ALLOW, findings, tuple(reading.effects))
        # Masked only now, or calling a file's name a password would hide that file from the rules.
        return masked(decision, reading.secrets) if reading.secrets else decision, reading.files
    except Exception as error:
        return refusal(error), {}


def audited(inspected: Decision) -> Decision:
    return Decision(Action.ALLOW, inspected.findings, inspected.effects, would=inspected.action)


def refusal(error: Exception) -> Decision:
    """The answer to a call that could not be judged. No rule override or `block_at` softens it."""
    if isinstance(error, RecursionError):
        error = OverLimit("It is nested too deeply to read.")
    if isinstance(error, Unreadable):
        code, message, remedy = error.code, str(error), error.remedy
    else:
        # The error's own text could repeat an argument, and so a secret.
        code, message = INTERNAL_ERROR, f"Gatepost failed while checking this call ({_where(error)})."
        remedy = "Try a simpler form of the call, and report the failure."
    return Decision(Action.DENY, (objection(code, message, remedy),))


def is_refusal(decision: Decision) -> bool:
    """Whether the call could not be judged, so that its arguments may be anything and its effects are not known."""
    return any(finding.rule in NOT_JUDGED for finding in decision.findings)


def _where(error: Exception) -> str:
    trace = error.__traceback__
    while trace and trace.tb_next:
        trace = trace.tb_next
    place = f" in {trace.tb_frame.f_globals.get('__name__')}, line {trace.tb_lineno}" if trace else ""
    return f"{type(error).__name__}{place}"


def absolute(path: StrPath) -> str:
    """A folder that a user named, as an absolute path."""
    text = os.fspath(path)
    return _normalised(text) if text.startswith("/") else os.path.abspath(os.path.expanduser(text))


@lru_cache(maxsize=256)
def _normalised(path: str) -> str:
    return resolve("/", path)


@cache
def _default_rulebook(block_at: Severity | str) -> Rulebook:
    return Rulebook(built_in_rules(), Severity.parse(block_at))


_project_facts = lru_cache(maxsize=16)(ProjectFacts)
