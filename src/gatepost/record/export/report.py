"""A report for a person: one HTML file, with no script and nothing to fetch."""

import json
from collections import Counter
from html import escape
from typing import IO, Any

from gatepost.model.visible import visible
from gatepost.record.entry import Changed, Decided, Gap, now
from gatepost.record.export.tables import Rows
from gatepost.record.export.words import UNREADABLE, happening, verb
from gatepost.record.history import Line
from gatepost.record.moments import as_datetime
from gatepost.record.proof.verdict import VerificationError, Verified

_TOTALS = {
    "alone": "allowed alone",
    "released": "allowed after review",
    "review": "held for review",
    "deny": "denied",
    "defer": "deferred",
    "approved": "approvals",
    "rejected": "rejections",
}

_START = """<!doctype html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1"><title>Gatepost record</title>
<style>
body { font: 14px/1.45 system-ui, sans-serif; color: #1c2330; background: #fff; max-width: 76rem; margin: 2rem auto;
  padding: 0 1rem; overflow-wrap: anywhere }
h1 { margin: 0 } small, .note, dt { color: #586174 }
.status { padding: .6rem .9rem; border-left: 4px solid; border-radius: 4px }
.totals { display: flex; flex-wrap: wrap; gap: .6rem; padding: 0; list-style: none }
.totals li { border: 1px solid #d8dce4; border-radius: 6px; padding: .4rem .9rem } .totals b { font-size: 1.4em }
table { border-collapse: collapse; width: 100% } tr { break-inside: avoid }
th, td { text-align: left; vertical-align: top; padding: .4rem .6rem; border-bottom: 1px solid #e3e6ec }
th, td:nth-child(-n+4) { white-space: nowrap } td:nth-child(5) { min-width: 7rem }
dl { display: grid; grid-template-columns: fit-content(12rem) 1fr; gap: 0 .8rem; margin: .3rem 0 0; font-size: .9em }
dd { margin: 0; font-family: ui-monospace, monospace; white-space: pre-wrap }
.tag { padding: .1rem .5rem; border-radius: 1rem; background: #eceff4 }
.allow { background: #e2f5e7; color: #17602e } .review, .defer { background: #fdf1d2; color: #744f00 }
.deny, .gap { background: #fde4e2; color: #9c1f16 }
</style></head><body><h1>Gatepost record</h1>
"""
_HEADINGS = "".join(f"<th>{name}</th>" for name in ("Entry", "Time (UTC)", "Kind", "Case", "Agent", "What happened"))
_END = """</tbody></table>
<p class="note">This page is for reading, and anyone could edit it. The proof is an evidence bundle:
<code>gatepost export</code> makes one, and <code>gatepost verify</code> checks it with the public key.</p>
</body></html>
"""


def totals_of(rows: Rows) -> Counter[str]:
    totals: Counter[str] = Counter()
    for line, _ in rows:
        if isinstance(entry := line.entry, Decided):
            released = "released" if entry.decided_by == "review" else "alone"
            totals[released if entry.action == "allow" else entry.action] += 1
        elif isinstance(entry, Changed):
            totals[entry.what] += 1
    return totals


def write_report(
    file: IO[str], rows: Rows, totals: Counter[str], selection: dict[str, str], verdict: Verified | VerificationError
) -> None:
    scope = "; ".join(f"{name} {text}" for name, text in selection.items()) or "every entry"
    file.write(
        f'{_START}<p class="note">Selection: {_text(scope)}. Exported {_when(now())} UTC.</p>\n{_status(verdict)}'
    )
    counts = "".join(f"<li><b>{totals[name]:,}</b> {words}</li>" for name, words in _TOTALS.items())
    file.write(f'<ul class="totals">{counts}</ul>\n<table><thead><tr>{_HEADINGS}</tr></thead><tbody>\n')
    for line, values in rows:
        file.write(f"<tr>{''.join(f'<td>{cell}</td>' for cell in _cells(line, values))}</tr>\n")
    file.write(_END)


def _status(verdict: Verified | VerificationError) -> str:
    if isinstance(verdict, VerificationError):
        return f'<p class="status deny"><b>The record did not verify.</b> {_text(str(verdict))}</p>\n'
    counts = f"{verdict.sealed:,} sealed, {verdict.unsealed:,} not yet sealed, {verdict.archived:,} archived"
    counts += f", {verdict.damaged:,} damaged before sealing and acknowledged" if verdict.damaged else ""
    key = f"<br><small>Key {_text(verdict.key)}</small>" if verdict.key else ""
    return f'<p class="status allow"><b>The whole record verified at export.</b> Entries: {counts}.{key}</p>\n'


def _cells(line: Line, values: dict[str, Any] | None) -> list[str]:
    if (entry := line.entry) is None:
        return [str(line.seq), "", '<span class="tag gap">damaged</span>', "", "", f"It {UNREADABLE}"]
    what = _text(happening(entry))
    if isinstance(entry, Decided):
        notes = [
            ", ".join(entry.reason_codes),
            f"would {entry.would}" if entry.would not in (None, entry.action) else "",
            entry.review and f"request {entry.review}",
            line.outcome and f"outcome {line.outcome}",
            f"policy {entry.policy}",
        ]
        what += f"<br><small>{_text('; '.join(filter(None, notes)))}</small>"
    if not line.authentic:
        what += ' <span class="tag gap">its MAC does not match</span>'
    if values:
        shown = {name: value for name, value in values.items() if value not in (None, [])}
        pairs = [f"<dt>{_text(name)}</dt><dd>{_value(value)}</dd>" for name, value in shown.items()]
        what += f"<dl>{''.join(pairs)}</dl>"
    case, agent = ("", "") if isinstance(entry, Gap) else (entry.case, entry.agent)
    tag = f'<span class="tag {verb(entry)}">{verb(entry)}</span>'
    return [str(line.seq), _when(entry.time), tag, _text(case), _text(agent), what]


def _when(time: int) -> str:
    return f"{as_datetime(time):%Y-%m-%d %H:%M:%S}"


def _value(value: object) -> str:
    if isinstance(value, list):
        return "<br>".join(_value(_finding_in_words(item) or item) for item in value)
    return _text(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _finding_in_words(item: object) -> str:
    if isinstance(item, dict) and item.keys() >= {"rule", "action", "message", "span"}:
        return f"{item['rule']}: {item['message']}"
    return ""


def _text(text: str) -> str:
    """Direction marks and other unseen characters are spelt out, since they can change what a reader sees."""
    return escape(visible(text, keep="\n\t"))
