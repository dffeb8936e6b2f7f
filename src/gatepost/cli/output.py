"""Printing. Whatever passes through here has its secrets masked and cannot drive the terminal."""

import os
import sys
from functools import cache
from typing import TYPE_CHECKING

from gatepost.model.decision import Action, Finding, Severity
from gatepost.model.visible import visible
from gatepost.model.wording import spelled_out
from gatepost.read.secrets import mask_secrets
from gatepost.scan.display import to_json

if TYPE_CHECKING:
    from rich.console import Console

Part = str | tuple[str, str]
"""Text, or text and its style."""

ACTION_STYLES = {Action.ALLOW: "green", Action.DEFER: "yellow", Action.REVIEW: "yellow", Action.DENY: "red"}
SEVERITY_STYLES = {Severity.LOW: "dim", Severity.MEDIUM: "cyan", Severity.HIGH: "yellow", Severity.CRITICAL: "red"}


@cache
def console(*, stderr: bool = False) -> "Console":
    from rich.console import Console

    class Piped(Console):
        def on_broken_pipe(self) -> None:
            raise BrokenPipeError  # Rich would exit with 1, which here means "stopped".

    return Piped(stderr=stderr, soft_wrap=True, highlight=False, markup=False, emoji=False)


def say(*parts: Part) -> None:
    """Print one line."""
    say_unmasked(*(mask_secrets(part) if isinstance(part, str) else (mask_secrets(part[0]), part[1]) for part in parts))


def say_unmasked(*parts: Part) -> None:
    """For a piece of text that was masked as a whole. Out of its context, more of it could pass for a secret."""
    styled = [(_printable(part), "") if isinstance(part, str) else (_printable(part[0]), part[1]) for part in parts]
    if sys.stdout.isatty() or os.environ.get("FORCE_COLOR"):
        from rich.text import Text

        console().print(Text.assemble(*styled))
    else:
        print("".join(text for text, _ in styled))  # Rich is slow to load, and ten times slower for each line.


def say_json(value: object) -> None:
    print(to_json(value))


def say_either(json: bool, value: object, *parts: Part) -> None:
    if json:
        say_json(value)
    else:
        say(*parts)


def complain(message: str) -> None:
    print(f"gatepost: {_printable(mask_secrets(message))}", file=sys.stderr)


def say_finding(finding: Finding, *before: Part) -> None:
    verdict = "reported only" if finding.action is Action.ALLOW else str(finding.action)
    level = (f"{finding.severity.name.lower()}, {verdict}", SEVERITY_STYLES[finding.severity])
    say(*before, (finding.rule, "bold"), " (", level, ")")
    say("  ", spelled_out(finding.message))


def say_marked(label: str, before: str, marked: str, after: str) -> None:
    """Print a line with carets under a part of it, so that the mark shows without colour too."""
    say(("  " + label, "dim"), before, (marked, "bold red"), after)
    indent = width(mask_secrets(label) + mask_secrets(before))
    say(" " * (2 + indent), ("^" * max(1, width(mask_secrets(marked))), "red"))


def width(text: str) -> int:
    """How many columns `text` takes once printed."""
    from rich.cells import cell_len

    return cell_len(_printable(text))


def _printable(text: str) -> str:
    encoding = sys.stdout.encoding or "utf-8"
    return visible(text).encode(encoding, "backslashreplace").decode(encoding)
