"""Making users' text fit to show: secrets masked, and cut to fit a screen."""

import json

from msgspec import to_builtins

from gatepost.model.decision import Decision, Finding
from gatepost.model.effects.base import Effect
from gatepost.model.effects.summary import in_words
from gatepost.model.wording import spelled_out
from gatepost.read.secrets import find_secrets, mask_secrets

_AROUND, _MARKED = 40, 100
# A value is also blotted where nothing marks it as a secret. That is a pass over the text for each, hence the bound.
_REPEATED_VALUES, _SHORTEST_REPEATED = 32, 8


def blotted(text: str) -> str:
    """`text` with stars over each secret. Unlike `mask_secrets`, it leaves every offset and line where it was."""
    parts, values, position = [], {}, 0
    for found in find_secrets(text):
        value = text[found.start : found.end]
        values[value] = "\n".join("*" * len(line) for line in value.split("\n"))
        parts += [text[position : found.start], values[value]]
        position = found.end
    text = "".join(parts) + text[position:]
    for value in [value for value in values if len(value) >= _SHORTEST_REPEATED][:_REPEATED_VALUES]:
        text = text.replace(value, values[value])
    return text


def excerpt(text: str, start: int, end: int) -> tuple[str, str, str]:
    """What stands before, in and after a span on its first line, each cut to fit a screen."""
    lead = text[max(0, start - _AROUND - 1) : start].rpartition("\n")[2]
    before = f"...{lead[1:]}" if len(lead) > _AROUND else lead.lstrip()
    marked, more_lines, _ = text[start : min(end, start + _MARKED + 1)].rstrip("\n").partition("\n")
    if more_lines or len(marked) > _MARKED:
        return before, marked[:_MARKED], "..."
    after = text[start + len(marked) : start + len(marked) + _AROUND + 1].partition("\n")[0]
    return before, marked, f"{after[:-1]}..." if len(after) > _AROUND else after


def finding_as_json(finding: Finding) -> dict[str, object]:
    return {
        "rule": finding.rule,
        "severity": finding.severity.name.lower(),
        "action": finding.action,
        "message": finding.message,
        "remedy": finding.remedy,
    }


def decision_as_json(decision: Decision) -> dict[str, object]:
    return {
        "action": decision.action,
        "allowed": decision.allowed,
        "would": decision.would,
        "review": decision.review,
        "reason": decision.reason,
        "reason_codes": decision.reason_codes,
        "findings": [{**finding_as_json(finding), "span": to_builtins(finding.span)} for finding in decision.findings],
        "effects": list(map(_effect_as_json, decision.effects)),
    }


def _effect_as_json(effect: Effect) -> dict[str, object]:
    return {**to_builtins(effect, enc_hook=str), "text": spelled_out(in_words(effect))}


def to_json(value: object) -> str:
    """One line of ASCII, with the secrets in every string masked."""
    return json.dumps(_masked(value), default=str)


def _masked(value: object) -> object:
    if isinstance(value, str):
        return mask_secrets(value)
    if isinstance(value, dict):
        return {key: _masked(item) for key, item in value.items()}
    return [_masked(item) for item in value] if isinstance(value, list | tuple) else value
