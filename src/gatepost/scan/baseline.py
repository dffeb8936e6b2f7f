"""Findings that a project has accepted. A baseline holds paths, rule names and fingerprints, and no text."""

from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

from msgspec import DecodeError, Struct, json

from gatepost.model.errors import GatepostError
from gatepost.model.text import decoded
from gatepost.model.visible import visible
from gatepost.scan.report import Report, Result


class _Accepted(Struct, order=True):
    path: str
    rule: str
    fingerprint: str


class _Baseline(Struct):
    version: Literal[1]
    findings: list[_Accepted]


def save(path: str, results: Iterable[Result]) -> None:
    accepted = sorted(_Accepted(visible(each.path_in_root), each.finding.rule, each.fingerprint) for each in results)
    try:
        Path(path).write_bytes(json.format(json.encode(_Baseline(1, accepted))) + b"\n")
    except OSError as error:
        raise GatepostError(f"the baseline {path} cannot be written: {error.strerror}") from None


def load(path: str) -> Counter[str]:
    try:
        baseline = json.decode(decoded(Path(path).read_bytes()), type=_Baseline)
    except (OSError, DecodeError, UnicodeError) as error:
        why = error.strerror if isinstance(error, OSError) else error
        raise GatepostError(f"the baseline {path} cannot be read ({why}); --write-baseline makes one") from None
    return Counter(accepted.fingerprint for accepted in baseline.findings)


def apply(accepted: Counter[str], report: Report) -> None:
    """Take accepted findings out of `report`. Each covers one, so a second copy of an accepted line is new."""
    left, new = accepted.copy(), []
    for result in report.results:
        left[result.fingerprint] -= 1
        if left[result.fingerprint] < 0:
            new.append(result)
    report.in_baseline += len(report.results) - len(new)
    report.results = new
