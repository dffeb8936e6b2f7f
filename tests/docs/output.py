"""Comparing what a command prints with what a page shows."""

import re

_VARIES = {
    "ellipsis": (r"^ *\.\.\.\n|…", r"(?s:.*?)"),
    "time": (r"\d{4}-\d\d-\d\d[ T][\d:.]+Z?", r"\d{4}-\d\d-\d\d[ T][\d:.]+Z?"),
    "age": (r"\d+ (?:s|min|h) (?:ago|left)|just now", r"(?:[\w ]+ (?:ago|left)|just now)"),
    "id": (r"\b(?=\d*[a-f])(?=[a-f]*\d)[0-9a-f]{10,}\b", "([0-9a-f]+)"),
    "space": (r" +", " +"),
}
_PARTS = re.compile("|".join(f"(?P<{name}>{shown})" for name, (shown, _) in _VARIES.items()) + "|(?s:.)", re.MULTILINE)


def compare(shown, printed):
    """Fail unless they agree. Give the real id for each one that is shown."""
    parts = list(_PARTS.finditer(_trimmed(shown)))
    pattern = "".join(_VARIES[part.lastgroup][1] if part.lastgroup else re.escape(part[0]) for part in parts)
    agreed = re.fullmatch(pattern, _trimmed(printed))
    assert agreed, f"The page shows\n{shown}\nbut the command prints\n{printed}"
    return dict(zip((part[0] for part in parts if part.lastgroup == "id"), agreed.groups(), strict=True))


def _trimmed(text):
    return "".join(f"{line.rstrip()}\n" for line in text.strip("\n").splitlines())
