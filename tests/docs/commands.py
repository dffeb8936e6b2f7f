"""The commands in a block, as shfmt parses them, and which of them may be executed."""

import json
import re
import shlex
import subprocess
from dataclasses import dataclass

PROGRAMS = set(
    "cat cd cp createdb curl echo gatepost mkdir openssl pg_dump pg_restore printf python python3 umask".split()
)
PROXIED = {"mcp-server-git", "mcp-server-time"}

_LOOPBACK = re.compile(r"""["']?(\$GATEPOST_URL/|https?://(127\.0\.0\.1|localhost)[:/])""")
_IN_THE_PROJECT = re.compile(r"""["']?(?!.*\.\.)([\w.]|~/|\$GATEPOST_HOME\b|/dev/null)""")


@dataclass(frozen=True)
class Command:
    """`calls` has the words, as written, of each program that it starts. `shown` is the output that the page gives."""

    text: str
    calls: list
    redirects: list
    shown: str | None = None

    def objection(self):
        """Why it must not be executed, if there is a reason."""
        places = [
            *self.redirects,
            *(word for words in self.calls if words[0] in ("cd", "cp", "mkdir") for word in words),
        ]
        if outside := [place for place in places if not (place.startswith("-") or _IN_THE_PROJECT.match(place))]:
            return f"{outside[0]} is outside the scratch project"
        return next(filter(None, map(_objection_to_call, self.calls)), None)

    def gatepost_arguments(self):
        """Those of each `gatepost` command in it, also behind `docker exec`."""
        for words in self.calls:
            starts = [number for number, word in enumerate(words[:-1]) if word == "gatepost"]
            if starts and (words[0] == "gatepost" or "exec" in words):
                yield shlex.split(" ".join(words[starts[0 if words[0] == "gatepost" else -1] + 1 :]))


def commands(block):
    """In a `console` block, a command follows `$ `, and the lines up to the next one are its output."""
    if block.language == "sh":
        return list(parse(block.text))
    before, *parts = re.split(r"^\$ ((?:.*\\\n)*.*\n)", block.text, flags=re.MULTILINE)
    assert not before, f"{block.place}: output without a command"
    typed = zip(parts[::2], parts[1::2], strict=True)
    return [command for line, shown in typed for command in parse(line, shown.strip("\n") or None)]


def parse(script, shown=None):
    source = script.encode()
    tree = subprocess.run(["shfmt", "--to-json"], input=source, capture_output=True)
    assert tree.returncode == 0, f"{tree.stderr.decode()} in\n{script}"

    def text(node):
        return source[node["Pos"]["Offset"] : node["End"]["Offset"]].decode()

    for statement in json.loads(tree.stdout).get("Stmts", ()):
        nodes = list(_nodes(statement))
        calls = [[*map(text, node["Args"])] for node in nodes if node.get("Type") == "CallExpr" and node.get("Args")]
        redirects = [text(each["Word"]) for node in nodes for each in node.get("Redirs") or () if not each.get("Hdoc")]
        yield Command(text(statement).removesuffix("&"), calls, redirects, shown)


def _nodes(node):
    if isinstance(node, dict):
        yield node
        node = list(node.values())
    if isinstance(node, list):
        for child in node:
            yield from _nodes(child)


def _objection_to_call(words):
    program = words[0]
    if program not in PROGRAMS:
        return f"{program} is not on the allow-list"
    if program.startswith("python") and "-m" in words:
        return "it runs a module, which could be pip"
    if words[:2] == ["gatepost", "proxy"] and "--" in words and words[words.index("--") + 1] not in PROXIED:
        return "the proxy would start a server that is not on the allow-list"
    if program == "curl":
        addresses = [word for word in words if re.match(r"""["']?(\w+://|\$\w+/)""", word)]
        if not addresses or not all(map(_LOOPBACK.match, addresses)):
            return "curl may go only to loopback"
    return None
