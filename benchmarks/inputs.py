"""Inputs from this machine's own scripts, manual pages and installed packages. They are never run."""

import gzip
import json
import random
import re
import shlex
import shutil
import sysconfig
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path

_SCRIPT_FOLDERS = ("/usr/bin", "/usr/sbin", "/usr/lib/git-core", "/var/lib/dpkg/info")
_SHEBANG = re.compile(rb"#! ?/\S*(?:/| )(?:ba|da)?sh\b")
_COMMAND = re.compile(r"^[ \t]*(?:\$ )?(([a-z][\w.-]+) [^\n]*[^\s\\|&{(])$", re.MULTILINE)
_FENCED = re.compile(r"^```(?:sh|bash|shell|console)\n(.*?)^```", re.MULTILINE | re.DOTALL)
_PART_OF_MORE = re.compile(r"<<|;;|; *(?:then|do)\b")
_EXAMPLE = re.compile(r"^\.(?:nf|EX)\n(.*?)^\.(?:fi|EE)", re.MULTILINE | re.DOTALL)
_ROFF = re.compile(r"\\(?:f[A-Z]|&|(?=-))")
_PAGES_A_PROGRAM = 200
_PACKAGES = Path(sysconfig.get_path("purelib"))
_BYTES_A_LINE = (25, 60)


def shuffled(items, seed):
    items = sorted(set(items))
    return random.Random(seed).sample(items, len(items))


def _scripts():
    for path in (path for folder in _SCRIPT_FOLDERS for path in Path(folder).glob("*")):
        with suppress(OSError), path.open("rb") as file:
            if _SHEBANG.match(file.read(40)):
                yield path.read_text(errors="replace")


def _readmes():
    return [path.read_text(errors="replace") for path in sorted(_PACKAGES.glob("*.dist-info/METADATA"))]


def _is_whole(line):
    try:
        shlex.split(line)
    except ValueError:
        return False
    return line.count("(") == line.count(")") and not line.count("`") % 2 and not _PART_OF_MORE.search(line)


def _commands_in(texts, seed):
    is_program = cache(shutil.which)
    lines = {line for text in texts for line, first in _COMMAND.findall(text) if is_program(first)}
    return shuffled(filter(_is_whole, lines), seed)


def commands(seed):
    """The lines of shell scripts, and of the shell examples in packages' descriptions, that start with a program."""
    return _commands_in([*_scripts(), *_FENCED.findall("\n".join(_readmes()))], seed)


def manual_commands(seed):
    """The same, of the examples in manual pages. One program can have most of the pages, so each gets only so many."""
    by_program = defaultdict(list)
    for path in shuffled(Path("/usr/share/man").glob("man[178]/*.gz"), seed):
        by_program[re.split(r"[_.-]", path.name)[0]] += [path] * path.exists()
    paths = (path for own in by_program.values() for path in own[:_PAGES_A_PROGRAM])
    pages = (gzip.decompress(path.read_bytes()).decode(errors="replace") for path in paths)
    examples = (_ROFF.sub("", text).replace("\\*(Aq", "'") for page in pages for text in _EXAMPLE.findall(page))
    return [line for line in _commands_in(examples, seed) if not re.search(r"\\|\[-|<\w", line)]


def labelled_commands(path, seed):
    files = sorted(Path(path).glob("*.jsonl")) if Path(path).is_dir() else [Path(path)]
    calls = [json.loads(line)["input"] for file in files for line in file.read_bytes().splitlines() if line.strip()]
    return shuffled((call["command"] for call in calls if "command" in call), seed)


@cache
def _module_sizes():
    return {str(path): path.stat().st_size for path in _PACKAGES.rglob("*.py") if "test" not in str(path).lower()}


def python_sources(lines, seed, most):
    """Installed modules with about that many lines. None is a peer's."""
    low, high, found = lines * 0.75, lines * 1.25, []
    for path in shuffled(_module_sizes(), seed):
        is_peer = re.search(r"/(rein|bandit|attenu|sakshi|tenuo)", path)
        if not is_peer and low * _BYTES_A_LINE[0] <= _module_sizes()[path] <= high * _BYTES_A_LINE[1]:
            source = Path(path).read_text(errors="replace")
            found += [source] * (low <= source.count("\n") <= high)
            if len(found) == most:
                break
    return found


def texts(size, seed):
    """Pieces of the packages' descriptions."""
    whole = "".join(shuffled(_readmes(), seed))
    return [whole[start : start + size] for start in range(0, len(whole) - size, size)]
