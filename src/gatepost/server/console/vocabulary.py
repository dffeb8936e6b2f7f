"""The names that every template may use."""

import json
from collections.abc import Callable
from functools import cache, partial
from hashlib import sha256
from pathlib import Path
from typing import Any

from gatepost.authority.words import left_in_words
from gatepost.model.wording import counted, roughly, spelled_out
from gatepost.oversight.halts import halted
from gatepost.oversight.shown_call import marked_lines, shown_fields
from gatepost.oversight.words import consequence, is_trial, stakes_in_words, state_in_words
from gatepost.record.entry import now
from gatepost.record.export.words import UNREADABLE, as_data, verb
from gatepost.record.moments import as_datetime, moment
from gatepost.server.access.passwords import SHORTEST
from gatepost.server.access.roles import ADMINS, AUDITORS, REVIEWERS
from gatepost.server.console import charts, showing, wording
from gatepost.vet.definitions.words import flag_in_words, subject


@cache
def asset(name: str) -> str:
    """The address changes with the file, so that no browser runs an old script on a new page."""
    content = (Path(__file__).parent / "static" / name).read_bytes()
    return f"/static/{name}?v={sha256(content).hexdigest()[:10]}"


def _by_name(*functions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {function.__name__: function for function in functions}


FILTERS = {
    "json": partial(json.dumps, ensure_ascii=False),
    "number": "{:,}".format,
    **_by_name(showing.revealed, showing.verbatim, spelled_out),
    **_by_name(wording.capitalised, wording.gist, wording.distinct_findings, wording.in_a_line, wording.sentence),
}

GLOBALS: dict[str, Any] = {
    "ADMINS": ADMINS,
    "AUDITORS": AUDITORS,
    "REVIEWERS": REVIEWERS,
    "SHORTEST_PASSWORD": SHORTEST,
    "STOPS": charts.STOPS,
    "TAGS": wording.TAGS,
    "UNREADABLE": UNREADABLE,
    **_by_name(asset, as_datetime, counted, moment, now, roughly),
    **_by_name(consequence, is_trial, marked_lines, shown_fields, stakes_in_words, state_in_words),
    **_by_name(as_data, flag_in_words, halted, left_in_words, subject, verb),
    **_by_name(wording.caveats, wording.has_answered, wording.headline, wording.remarks, wording.too_late),
}
