"""What one command of pip, uv, pipx or Poetry would fetch."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress

from msgspec import MsgspecError, Struct

from gatepost.model.effects.packages import Install
from gatepost.model.paths import resolve
from gatepost.model.values import UNKNOWN
from gatepost.read.programs.options import Parsed
from gatepost.vet.installs import python_indexes
from gatepost.vet.installs.files import Author, Text, upwards
from gatepost.vet.installs.listing import Listing
from gatepost.vet.installs.python_files import PyProject, read_lock, read_pyproject, requirement_lines
from gatepost.vet.installs.python_specs import Spec, parse_spec
from gatepost.vet.targets import Index, Package
from gatepost.vet.versions import admits

_LOCKS = {"uv": "uv.lock", "poetry": "poetry.lock", "pdm": "pdm.lock"}
_MOST_INDEXES = 32


class _Wish(Struct):
    spec: Spec
    index: Index | None = None
    locked: bool = False
    incidental: bool = False


class PythonInstall:
    """Options in any file bear on every package of the command, so packages are made only once all are read."""

    def __init__(self, listing: Listing) -> None:
        self._listing, self._files, self._install = listing, listing.files, listing.install
        self._flags = set(self._install.flags)
        self._indexes = python_indexes.Indexes()
        self._wishes: list[_Wish] = []
        self._constraints: dict[str, list[str]] = {}
        self._waiting: list[tuple[str, bool]] = [(path, True) for path in self._install.constraints]
        self._projects: set[str] = set()
        self._named: set[str] = set()
        """What the command names takes the place of the project's own version of it."""

    def read(self, command: Sequence[Install]) -> None:
        folder = self._install.folder
        self._take_settings()
        for install in command:
            implied = "implied" in install.flags
            if install.listed_in and implied:
                self._declared(self._files.read(install.listed_in), {}, incidental=False)
            elif install.listed_in:
                self._waiting.append((install.listed_in, False))
            elif "project" in install.flags:
                self._project(self._root(folder), incidental=implied)
            elif spec := parse_spec(install.requirement, editable="editable" in install.flags):
                self._named.add(spec.name)
                self._wish(spec, "agent", folder, incidental=implied)
            elif not implied:
                self._listing.has_unknown_name = True
        self._read_lists()
        if "joins" in self._flags:
            self._project(self._root(folder), incidental=True)
        self._listing.packages += self._packages()
        self._listing.add_unlisted("pypi", self._indexes.all()[:_MOST_INDEXES])

    def _take_settings(self) -> None:
        install, files, indexes = self._install, self._files, self._indexes
        if install.manager == "uv":
            python_indexes.take_uv_files(indexes, files, python_indexes.users_uv_files(files), "user")
        elif install.manager != "poetry":
            python_indexes.take_pip_settings(indexes, files)
        if install.manager in _LOCKS and "global" not in self._flags:
            root = self._root(install.folder)
            for text in files.whole(f"{root}/pyproject.toml"):
                with suppress(ValueError, MsgspecError, RecursionError):
                    self._take_indexes(read_pyproject(text.path, text.content), text.author)
            python_indexes.take_uv_files(indexes, files, [f"{root}/uv.toml"] * (install.manager == "uv"), "project")
        if install.manager == "uv":
            python_indexes.take_uv_variables(indexes, files)
        indexes.set(install.index_url, install.extra_indexes, "agent")

    def _take_indexes(self, project: PyProject, author: Author) -> None:
        self._indexes.take_uv(project.uv, author)
        self._indexes.take_poetry(project.poetry.source, author)

    def _root(self, folder: str) -> str:
        return next((above for above in upwards(folder) if self._files.exists(f"{above}/pyproject.toml")), folder)

    def _wish(self, spec: Spec, author: Author, folder: str, index: str = "", *, incidental: bool = False) -> None:
        self._listing.is_open_ended |= not incidental
        if spec.url and not incidental:
            self._listing.outside(spec.url, author)
        if spec.path:
            self._downloaded(resolve(folder, spec.path))
        if spec.path and not spec.name:
            self._project(resolve(folder, spec.path), incidental=True, locks=False)
        elif spec.name:
            self._wishes.append(_Wish(spec, self._indexes.named.get(index), incidental=incidental))

    def _downloaded(self, path: str) -> None:
        for host in self._files.downloaded_from(path):
            self._listing.outside(f"//{host}", "agent")

    def _read_lists(self) -> None:
        seen = set()
        for path, constrains in self._waiting:
            if (path, constrains) in seen:
                continue
            seen.add((path, constrains))
            if "://" in path:
                self._listing.outside(path, "project" if constrains else "agent")
                continue
            self._waiting += ((match, constrains) for match in self._files.matching(path))
            self._downloaded(path)
            texts = self._files.read(path)
            self._listing.is_open_ended |= not texts
            # A plain path in a working folder that cannot be told is the project's own file, as for `uv sync`.
            is_untold = UNKNOWN in path.removeprefix(f"{self._install.folder}/")
            self._listing.has_unknown_list |= is_untold and not constrains and not texts
            if os.path.basename(path).startswith("pylock.") and path.endswith(".toml"):
                self._lock(self._files.whole(path), incidental=False)
            elif path.endswith(".toml"):
                self._declared(self._files.whole(path), {}, incidental=False)
            elif path.endswith(("setup.py", "setup.cfg")):
                self._listing.is_open_ended = True
            else:
                for text in texts:
                    self._requirements(text, constrains, is_sure=len(texts) == 1)

    def _requirements(self, text: Text, constrains: bool, is_sure: bool) -> None:
        for number, requirement, options in requirement_lines(text.content):
            spec = parse_spec(requirement) if requirement else None
            if spec and constrains:
                if is_sure and not spec.conditional and spec.wanted != UNKNOWN:
                    self._constraints.setdefault(spec.name, []).append(spec.wanted)
                self._wish(spec, text.author, self._install.folder, incidental=True)
            elif spec and options:
                was_open = self._listing.is_open_ended
                self._wish(spec, text.author, self._install.folder)
                # With hashes, pip installs nothing that the file leaves out.
                self._listing.is_open_ended = was_open or not options.has("hash")
            elif options and not requirement:
                self._options(options, text)
            elif UNKNOWN in requirement or "${" in requirement:
                self._listing.is_open_ended = True
            else:
                self._listing.unreadable(f"line {number} of {text.path}")

    def _options(self, options: Parsed, text: Text) -> None:
        # What was piped in has no folder of its own.
        folder = self._install.folder if text.path.startswith("/dev/") else os.path.dirname(text.path)
        for name in ("requirement", "constraint"):
            paths = (path if "://" in path else resolve(folder, path) for path in options.values(name))
            self._waiting += ((path, name == "constraint") for path in paths)
        for spec in filter(None, (parse_spec(place, editable=True) for place in options.values("editable"))):
            self._wish(spec, text.author, self._install.folder)
        self._indexes.set(options.value("index-url"), options.values("extra-index-url", "find-links"), text.author)
        self._flags.update(filter(options.has, ("no-index", "pre")))

    def _project(self, root: str, *, incidental: bool, locks: bool = True) -> None:
        """What the agent itself has declared is never incidental."""
        if root in self._projects:
            return
        self._projects.add(root)
        manifest = f"{root}/pyproject.toml"
        lock = self._lock_of(root) if locks and "upgrade" not in self._flags else ""
        if incidental and self._listing.skips_incidental(manifest, lock):
            return
        locked = self._lock(self._files.whole(lock), incidental) if lock else {}
        self._listing.is_open_ended |= not locked and not incidental
        self._declared(self._files.whole(manifest), locked, incidental)

    def _lock_of(self, root: str) -> str:
        """A member of a uv workspace shares the lock file at its root."""
        name = _LOCKS.get(self._install.manager)
        for folder in upwards(root) if name else ():
            is_ours = folder == root or any(
                "tool.uv.workspace" in text.content for text in self._files.read(f"{folder}/pyproject.toml")
            )
            if is_ours and self._files.exists(f"{folder}/{name}"):
                return f"{folder}/{name}"
        return ""

    def _lock(self, texts: list[Text], incidental: bool) -> dict[str, list[str]]:
        """The versions of each name. An empty one stands for a local project."""
        locked: dict[str, list[str]] = {}
        named = self._named if incidental else ()
        for text in texts:
            is_incidental, indexes = incidental and text.author != "agent", {"": self._indexes.main}
            with self._listing.parsing(text):
                for spec, url in read_lock(text.content):
                    locked.setdefault(spec.name, []).append("" if spec.url else spec.wanted.lstrip("="))
                    if spec.url and not is_incidental:
                        self._listing.outside(spec.url, text.author)
                    if url not in indexes:
                        indexes[url] = self._indexes.at(url, text.author)
                    if not spec.path and spec.name not in named:
                        self._wishes.append(_Wish(spec, indexes[url], True, is_incidental or not indexes[url]))
        return locked

    def _declared(self, texts: list[Text], locked: dict[str, list[str]], incidental: bool) -> None:
        named = self._named if incidental else ()
        for text in texts:
            is_incidental = incidental and text.author != "agent"
            with suppress(ValueError, MsgspecError, RecursionError) if is_incidental else self._listing.parsing(text):
                project = read_pyproject(text.path, text.content)
                if not text.path.endswith(".toml"):
                    self._take_indexes(project, text.author)
                for spec, index in project.declared():
                    is_locked = any(not each or admits("pypi", spec.wanted, each) for each in locked.get(spec.name, ()))
                    if not is_locked and spec.name not in named:
                        self._wish(spec, text.author, os.path.dirname(text.path), index, incidental=is_incidental)

    def _packages(self) -> Iterator[Package]:
        if "no-index" in self._flags:
            self._indexes.main = None
            self._indexes.extra = [index for index in self._indexes.extra if index.named_by != "user"]
        usual = self._indexes.all()
        if len(usual) > _MOST_INDEXES:
            self._listing.unreadable(f"a list of more than {_MOST_INDEXES} indexes")
            usual = usual[:_MOST_INDEXES]
        for wish in self._wishes:
            spec, indexes = wish.spec, (wish.index,) if wish.index else usual
            limits = [spec.wanted, *self._constraints.get(spec.name, ())] if spec.wanted != UNKNOWN else [UNKNOWN]
            incidental = wish.incidental or not indexes or bool(spec.url or spec.path)
            wanted = ",".join(dict.fromkeys(filter(None, limits)))
            yield Package(
                "pypi", spec.name, wanted, indexes, wish.locked, incidental, "pre" in self._flags, self._install.span
            )
