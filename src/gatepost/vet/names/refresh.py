"""Replacing a shipped list of popular names with a newer one, kept in the state folder."""

import csv
import json
import re
import time
from collections.abc import Sequence
from datetime import date
from itertools import zip_longest
from pathlib import Path

from gatepost.model.errors import GatepostError
from gatepost.store.folder import prepare, replace_file, state_folder
from gatepost.vet.names.popular import normalise, refreshed_path
from gatepost.vet.settings import host_of
from gatepost.vet.web import fetch

_HIGH_IMPACT = "https://raw.githubusercontent.com/wooorm/npm-high-impact/main/lib"
SOURCES = {
    "pypi": ("https://hugovk.dev/top-pypi-packages/top-pypi-packages.min.json",),
    "npm": (f"{_HIGH_IMPACT}/top-dependent.js", f"{_HIGH_IMPACT}/top-download.js"),
}
FEWEST_NAMES = 1000
"""A shorter list would make look-alikes of many real packages, and is more likely the wrong file."""

_PATIENCE_SECONDS = 60
_NAME = re.compile(r"(?:@[\w.~-]{1,214}/)?[\w.~-]{1,214}", re.ASCII)
_NAME_KEYS = ("project", "name", "package")


def refresh(ecosystem: str, sources: Sequence[str]) -> int:
    """Take the names of these files or URLs in turns, and return how many there are. Raises `GatepostError`."""
    lists = [_names_at(source) for source in sources]
    names = dict.fromkeys(normalise(ecosystem, name) for turn in zip_longest(*lists) for name in turn if name)
    if len(names) < FEWEST_NAMES:
        raise GatepostError(f"Only {len(names):,} {ecosystem} names were found; a list needs {FEWEST_NAMES:,}.")
    header = [f"# source: {', '.join(ascii(_shown(source)) for source in sources)}", f"# date: {date.today()}"]
    try:
        prepare(state_folder())
        replace_file(refreshed_path(ecosystem), "\n".join((*header, *names, "")).encode())
    except OSError as error:
        raise GatepostError(f"The list cannot be saved in {state_folder()}: {error.strerror}.") from None
    return len(names)


def _shown(source: str) -> str:
    return host_of(source) if "://" in source else source


def _names_at(source: str) -> list[str]:
    try:
        content = _download(source) if "://" in source else Path(source).read_bytes()
        names = _names_in(content.decode(json.detect_encoding(content)).strip())
    except OSError as error:
        raise GatepostError(f"{source} cannot be read: {error.strerror}.") from None
    except (ValueError, csv.Error, RecursionError):
        names = []
    if not names or not all(map(_NAME.fullmatch, names)):
        raise GatepostError(f"{_shown(source)} is not a list of package names: give JSON, CSV or one name to a line.")
    return names


def _download(url: str) -> bytes:
    reply = fetch(url, time.monotonic() + _PATIENCE_SECONDS)
    if reply.status != 200:
        raise GatepostError(f"{host_of(url)} has no list at that address.")
    return reply.body


def _names_in(text: str) -> list[str]:
    if text.startswith("export "):
        return re.findall(r"""['"]([^'"\n]+)['"]""", text)
    if text.startswith(("{", "[")):
        document = json.loads(text)
        rows = document if isinstance(document, list) else document.get("rows")
        return list(map(_name_of, rows)) if isinstance(rows, list) else []
    lines = [line for line in text.splitlines() if line.strip(",; \t") and not line.lstrip().startswith("#")]
    if not lines or not (delimiter := re.search(r"[,;\t]", lines[0].strip())):
        return [line.strip() for line in lines]
    heading, *rows = csv.reader(lines, delimiter=delimiter[0], skipinitialspace=True)
    columns = [name.strip().lower() for name in heading]
    return [_name_of(dict(zip(columns, row, strict=False))) for row in rows]


def _name_of(row: object) -> str:
    name = next((row[key] for key in _NAME_KEYS if key in row), "") if isinstance(row, dict) else row
    return name.strip() if isinstance(name, str) else ""
