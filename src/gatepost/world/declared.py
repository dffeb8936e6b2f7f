"""The dependencies that a project's files declare."""

import os
import re
import tomllib
from collections.abc import Iterator
from glob import escape, glob

from gatepost.model.limits import MAX_FILE_BYTES
from gatepost.model.text import decoded

Stamps = dict[str, tuple[int, int] | None]

_NAME = re.compile(r"\s*([A-Za-z0-9][\w.-]*+)\s*+(?:$|[\[(<>=!~;@#\\]|--)")
_INCLUDE = re.compile(r"\s*(?:-r|--requirement)[\s=]*(\S+)")
_EGG = re.compile(r"[#&]egg=([\w.-]+)|/([\w-]+?)(?:\.git)(?:@|\s|$)")


def stamp(path: str) -> tuple[int, int] | None:
    """What changes when a file, or a folder's list of files, does."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_size


class Declared:
    """What the files under `root` declared when they were read. `names` is `None` if they declare nothing."""

    def __init__(self, root: str) -> None:
        self.stamps: Stamps = {folder: stamp(folder) for folder in (root, f"{root}/requirements")}
        self.names: set[str] | None = None
        self.source_folders = [root, f"{root}/src", f"{root}/lib"]
        self._read_pyproject(root)
        for pattern in ("requirements*.txt", "*-requirements.txt", "requirements/*.txt"):
            for path in glob(f"{escape(root)}/{pattern}"):
                self._read_requirements(path)

    def is_current(self) -> bool:
        return all(stamp(path) == seen for path, seen in self.stamps.items())

    def _text(self, path: str) -> str | None:
        self.stamps[path] = stamp(path)
        if not os.path.isfile(path):
            return None
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_FILE_BYTES)
        except OSError:
            return None
        return decoded(data, "replace")

    def _add(self, names: list[str]) -> None:
        self.names = (self.names or set()).union(names)

    def _read_requirements(self, first: str) -> None:
        paths = [first]
        for path in paths:
            text = None if path in self.stamps else self._text(path)
            for line in (text or "").splitlines():
                if include := _INCLUDE.match(line):
                    paths.append(os.path.normpath(os.path.join(os.path.dirname(path), include[1])))
                elif name := _NAME.match(line):
                    self._add([name[1]])
                elif not line.lstrip().startswith("#"):
                    for egg, repository in _EGG.findall(line[:2000]):
                        self._add([egg or repository])

    def _read_pyproject(self, root: str) -> None:
        try:
            document = tomllib.loads(self._text(f"{root}/pyproject.toml") or "")
        except (tomllib.TOMLDecodeError, RecursionError):
            return
        lists = ("project.dependencies", "project.optional-dependencies.*", "dependency-groups.*")
        tool_lists = ("tool.uv.dev-dependencies", "tool.pdm.dev-dependencies.*", "tool.hatch.envs.*.dependencies")
        for requirements in _found(document, *lists, *tool_lists):
            self._add([name[1] for text in _strings(requirements) if (name := _NAME.match(text))])
        tables = ("tool.poetry.dependencies", "tool.poetry.dev-dependencies", "tool.poetry.group.*.dependencies")
        for table in _found(document, *tables):
            self._add(list(table) if isinstance(table, dict) else [])
        dynamic = [name for names in _found(document, "project.dynamic") for name in _strings(names)]
        if self.names is not None or ("project" in document and "dependencies" not in dynamic):
            requirements = [text for texts in _found(document, "build-system.requires") for text in _strings(texts)]
            own = _strings(list(_found(document, "project.name", "tool.poetry.name")))
            self._add([name[1] for text in (*requirements, *own) if (name := _NAME.match(text))])
        places = ("tool.pytest.ini_options.pythonpath", "tool.setuptools.packages.find.where")
        for folders in _found(document, *places, "tool.setuptools.package-dir.*", "tool.maturin.python-source"):
            self.source_folders += [os.path.join(root, folder) for folder in _strings(folders)]


def _found(document: object, *keys: str) -> Iterator[object]:
    """The values at dotted keys, where `*` is every key of a table."""
    for key in keys:
        values = [document]
        for part in key.split("."):
            tables = [value for value in values if isinstance(value, dict)]
            values = [value for table in tables for name, value in table.items() if part in (name, "*")]
        yield from values


def _strings(value: object) -> list[str]:
    return [item for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)]
