"""Showing a kept call to the person who must answer for it."""

import json
from collections.abc import Sequence

from gatepost.cli.output import Part, say_unmasked, width
from gatepost.model.call import Span
from gatepost.oversight.shown_call import marked_lines, shown_fields


def say_arguments(arguments: object, spans: Sequence[Span]) -> None:
    """Nothing is cut or masked again. Each line of a value starts with a bar, so that it cannot pass for ours."""
    fields = list(shown_fields(arguments, spans))
    for field, value, own in fields:
        if isinstance(value, str):
            say_unmasked((f"  {field}", "dim"))
            _say_text(value, own)
        else:
            say_unmasked((f"  {field} = ", "dim"), (json.dumps(value), "bold red" if own else ""))
    if not fields:
        say_unmasked(("  no arguments", "dim"))


def _say_text(text: str, spans: Sequence[Span]) -> None:
    for runs in marked_lines(text, spans):
        parts: list[Part] = [(run, "bold red" if marked else "") for run, marked in runs]
        say_unmasked(("    | ", "dim"), *parts)
        if any(marked for _, marked in runs):
            carets = "".join(("^" if marked else " ") * width(run) for run, marked in runs)
            say_unmasked("      ", (carets.rstrip(), "red"))
