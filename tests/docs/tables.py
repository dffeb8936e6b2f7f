"""The reference tables that come from the code. `PYTHONPATH=tests python -m docs.tables` rewrites them."""

import re

from docs.manual import PAGES

from gatepost.cli.app import app
from gatepost.model.effects import KINDS, Effect

_GENERATED = re.compile(r"(?s)(?<=<!-- tests/docs/tables.py writes from here. -->\n).*?(?=<!-- To here. -->)")


def _synopsis(parent=app, path=()):
    if path and parent.default_command:
        names = [each.name for each in parent.assemble_argument_collection() if each.name not in ("*", "--json")]
        operands = [name for name in names if not name.startswith("-")]
        if options := [f"`{name}`" for name in names if name.startswith("-")]:
            yield f"| `{' '.join([*path, *operands])}` | {', '.join(options)} |"
    for name in sorted(parent):
        if not name.startswith("-"):
            yield from _synopsis(parent[name], (*path, name))


def _effects():
    for name, kind in sorted(KINDS.items()):
        fields = [f"`{field}`" for field in kind.__struct_fields__ if field not in (*Effect.__struct_fields__, "edit")]
        meaning = re.split(r"\.\s", f"{kind.__doc__} ")[0]
        yield f"| `{name}` | {meaning} | {', '.join(fields)} |"


TABLES = {
    "cli": lambda: ["| Command | Options |", "|---|---|", *_synopsis()],
    "policy": lambda: ["| Kind | Meaning | Fields |", "|---|---|---|", *_effects()],
}


def rewritten(page):
    text, count = _GENERATED.subn(lambda _: "\n".join(["", *TABLES[page](), "\n"]), PAGES[page].read_text())
    assert count == 1
    return text


if __name__ == "__main__":
    for page in TABLES:
        PAGES[page].write_text(rewritten(page))
