"""Rows as a Markdown table, without the columns that none of them fills."""


def duration(seconds):
    if seconds is None:
        return ""
    unit, scale = ("s", 1) if abs(seconds) >= 1 else ("ms", 1e3) if abs(seconds) >= 1e-3 else ("µs", 1e6)
    return f"{_rounded(seconds * scale)} {unit}"


def _rounded(number):
    return f"{number:,.{0 if abs(number) >= 100 else 1 if abs(number) >= 10 else 2}f}"


def _times(ratio):
    return "" if ratio is None else f"{_rounded(ratio)}×"


def _named(name, seconds):
    return name and (f"{name}: missing" if seconds is None else f"{name}, {duration(seconds)}")


_COLUMNS = {
    "Work": lambda row: row.work,
    "Gatepost": lambda row: duration(row.ours),
    "Ten times the size": lambda row: row.tenfold and f"{duration(row.tenfold)} ({_times(row.tenfold / row.ours)})",
    "Peer": lambda row: _named(row.peer_name, row.peer),
    "Faster": lambda row: _times(row.faster),
    "Target": lambda row: row.target and f"{row.target:g}×",
    "Floor": lambda row: _named(row.floor_name, row.floor),
    "Over the floor": lambda row: _times(row.over_floor),
    "At most": lambda row: row.limit and f"{row.limit:g}×",
    "Peak": lambda row: row.peak_mb and f"{row.peak_mb:.0f} MB",
    "Result": lambda row: "FAILED" if row.failed else {True: "met", False: "missed", None: ""}[row.met],
    "Note": lambda row: row.note,
}


def of(rows):
    columns = [[title, *(cell(row) or "" for row in rows)] for title, cell in _COLUMNS.items()]
    columns = [column for column in columns if any(column[1:])]
    widths = [max(map(len, column)) for column in columns]
    head, *body = (map(str.ljust, cells, widths) for cells in zip(*columns, strict=True))
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, ("-" * width for width in widths), *body))
