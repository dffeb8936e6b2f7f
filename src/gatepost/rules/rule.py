"""What a rule is."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from msgspec import Struct

from gatepost.model.decision import Action, Severity
from gatepost.model.effects.base import Effect

Example = str | tuple[str, Mapping[str, object]]
"""A shell command, or a tool's name and its arguments."""

E = TypeVar("E", bound=Effect)


class Site(Struct, frozen=True, gc=False):
    """Where a call is made. `project` is the project root, or else the call's working folder."""

    home: str
    project: str
    protected: tuple[str, ...] = ()
    state: str = ""
    is_own: Callable[[str], bool] = lambda path: False
    """Whether the session made this path itself, and moved nothing into it."""


EXAMPLE_SITE = Site(home="/home/dev", project="/home/dev/app")
"""Where the examples of built-in rules take place."""


class Rule(Struct, frozen=True):
    """One opinion. `check` returns the reason, a full sentence, when it objects to an effect.

    `severity` is the harm. `action` is what a call gets once that reaches `block_at`: `DENY` for what is never right
    unattended, `REVIEW` for what is sometimes intended. In code that is only saved a finding is at most `MEDIUM`,
    unless `counts_when_saved`. `stops` and `passes` are calls that it finds and near misses that it does not;
    `safer` shows the remedy, and must pass the gate.
    """

    name: str
    explanation: str
    judges: tuple[type[Effect], ...]
    check: Callable[[Any, Site], str | None]
    severity: Severity
    remedy: str
    action: Action = Action.REVIEW
    counts_when_saved: bool = False
    stops: Sequence[Example] = ()
    passes: Sequence[Example] = ()
    safer: Example | None = None


def rule(
    *judges: type[Effect],
    severity: Severity,
    remedy: str,
    action: Action = Action.REVIEW,
    counts_when_saved: bool = False,
    stops: Sequence[Example] = (),
    passes: Sequence[Example] = (),
    safer: Example | None = None,
) -> Callable[[Callable[[E, Site], str | None]], Rule]:
    """Make a rule of a function. Its name is the reason code and its docstring the explanation."""

    def build(check: Callable[[E, Site], str | None]) -> Rule:
        explanation = " ".join((check.__doc__ or "").split())
        return Rule(
            check.__name__,
            explanation,
            judges,
            check,
            severity,
            remedy,
            action,
            counts_when_saved,
            stops,
            passes,
            safer,
        )

    return build


def as_call(example: Example) -> tuple[str, Mapping[str, object]]:
    return ("shell", {"command": example}) if isinstance(example, str) else example
