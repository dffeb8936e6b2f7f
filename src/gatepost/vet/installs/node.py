"""What one command of npm, npx, pnpm, Yarn or Bun would fetch."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cache, cached_property
from glob import escape

from msgspec import MsgspecError, Struct, json

from gatepost.model.effects.packages import Install
from gatepost.vet.installs.files import Author, Text, upwards
from gatepost.vet.installs.listing import Listing, index_at
from gatepost.vet.installs.node_locks import LOCKS, READERS, Entry
from gatepost.vet.installs.node_programs import Programs
from gatepost.vet.installs.node_registries import Registries
from gatepost.vet.installs.node_specs import Spec, from_tarball, is_name, parse_dependency, parse_spec
from gatepost.vet.targets import Index, Package
from gatepost.vet.versions import admits, is_range


class _Workspaces(Struct):
    packages: list[str] = []


class _Manifest(Struct, rename="camel"):
    name: str | None = None
    version: object = None
    dependencies: dict[str, str] | None = None
    dev_dependencies: dict[str, str] | None = None
    optional_dependencies: dict[str, str] | None = None
    peer_dependencies: dict[str, str] | None = None
    overrides: dict[str, object] | None = None
    resolutions: dict[str, object] | None = None
    workspaces: list[str] | _Workspaces | None = None


class NodeInstall:
    def __init__(self, listing: Listing, programs: Programs) -> None:
        self._programs = programs
        self._listing, self._files, self._install = listing, listing.files, listing.install
        self._named: set[str] = set()
        self._index_at = cache(lambda url, author: (index_at(url, author, self._registries.users_own),))

    def read(self, command: Sequence[Install]) -> None:
        for install in command:
            if "project" in install.flags:
                self._project(incidental=False)
            elif (spec := parse_spec(install.requirement)) is None:
                self._listing.has_unknown_name |= "implied" not in install.flags
            elif "runs" in install.flags and (installed := self._installed(spec)):
                self._add(installed, "project", incidental=True)
            else:
                self._named.add(spec.name)
                self._add(spec, "agent", incidental="implied" in install.flags)
        if "joins" in self._install.flags:
            self._project(incidental=True)
        if "runs" not in self._install.flags:
            self._listing.add_unlisted("npm", self._registries.of(""))
            self._leave_programs()

    def _leave_programs(self) -> None:
        machine, flags = self._install.machine, self._install.flags
        if "global" in flags:
            self._programs.add_packages(machine, "", self._named)
        elif "project" in flags or "joins" in flags:
            self._programs.add_packages(machine, self._root, self._named)
            self._programs.add_project(machine, self._root, self._files, self._lock_in(self._root))

    @cached_property
    def _root(self) -> str:
        """The nearest package, or the root of the workspace that it is in."""
        files, start = self._files, self._install.folder
        packages = [folder for folder in upwards(start) if files.exists(f"{folder}/package.json")]
        if not packages or self._lock_in(packages[0]):
            return packages[0] if packages else start
        is_root = (
            folder
            for folder in packages
            if files.exists(f"{folder}/pnpm-workspace.yaml")
            or any('"workspaces"' in text.content for text in files.read(f"{folder}/package.json"))
        )
        return next(is_root, packages[0])

    @cached_property
    def _registries(self) -> Registries:
        return Registries(self._install, self._root, self._files)

    def _lock_in(self, folder: str) -> str:
        names = LOCKS.get(self._install.manager, LOCKS["npm"])
        return next((f"{folder}/{name}" for name in names if self._files.exists(f"{folder}/{name}")), "")

    def _installed(self, spec: Spec) -> Spec | None:
        """What npx would run without fetching anything. It has no name if only its program could be found."""
        for folder in upwards(self._install.folder) if spec.name and not spec.url and self._files.is_local else ():
            for text in self._files.whole(f"{folder}/node_modules/{spec.name}/package.json"):
                with suppress(MsgspecError, RecursionError):
                    version = str(json.decode(text.content, type=_Manifest).version)
                    if is_range("npm", spec.wanted) and admits("npm", spec.wanted, version):
                        return Spec(spec.name, version)
            if not spec.wanted and self._files.exists(f"{folder}/node_modules/.bin/{spec.name}"):
                return Spec()
        # The earlier install may fail or omit it, so the name is still checked for malware.
        is_left = not (spec.wanted or spec.url) and self._programs.has(
            self._install.machine, self._install.folder, spec.name
        )
        return spec if is_left else None

    def _add(self, spec: Spec, author: Author, *, incidental: bool = False) -> None:
        self._listing.is_open_ended |= not incidental
        if spec.url and not incidental:
            self._listing.outside(spec.url, author)
        if spec.name:
            self._package(spec.name, spec.wanted, None, False, incidental or bool(spec.url))

    def _package(
        self, name: str, wanted: str, indexes: tuple[Index, ...] | None, locked: bool, incidental: bool
    ) -> None:
        indexes = () if incidental else indexes or self._registries.of(name)
        self._listing.packages.append(
            Package("npm", name, wanted, indexes, locked, incidental, span=self._install.span)
        )

    def _project(self, *, incidental: bool) -> None:
        """What the agent itself has declared is never incidental."""
        files, manifest = self._files, f"{self._root}/package.json"
        lock = "" if "upgrade" in self._install.flags else self._lock_in(self._root)
        if incidental and self._listing.skips_incidental(manifest, lock):
            return
        locked: dict[str, list[str]] = {}
        for text in files.whole(lock) if lock else ():
            with self._listing.parsing(text):
                for entry in READERS[lock.rpartition("/")[2]](text.content):
                    version = self._locked(entry, text.author, incidental and text.author != "agent")
                    locked.setdefault(entry.name, []).append(version)
                    if entry.alias and not version:
                        locked.setdefault(entry.alias, []).append("")
        self._listing.is_open_ended |= not locked and not incidental
        manifests = self._manifests(manifest)
        locked |= {each.name: [""] for _, each in manifests[1:] if each.name}
        for text, each in manifests if "frozen" not in self._install.flags or not locked else ():
            self._declared(text, each, locked, incidental and text.author != "agent")

    def _locked(self, entry: Entry, author: Author, incidental: bool) -> str:
        """Add what an entry fetches, and return its version; empty if it is from no registry."""
        name, version, place, indexes = entry.name, entry.version, entry.place, None
        if place.startswith(("http://", "https://")) and (served := from_tarball(place)):
            # The address decides what is fetched, whatever the entry calls it.
            registry, name, version = served
            indexes = None if incidental else self._index_at(registry, author)
        elif place:
            spec = parse_dependency(name, place)
            self._add(
                Spec(name * bool(version), version, spec.url) if spec and spec.url else Spec(),
                author,
                incidental=incidental or not (spec and spec.url),
            )
            return ""
        if not is_name(name):
            raise ValueError("not a name")
        if not (incidental and name in self._named):
            self._package(name, version, indexes, True, incidental)
        return entry.version

    def _manifests(self, path: str) -> list[tuple[Text, _Manifest]]:
        """The root's, then those of its workspaces."""
        found: list[tuple[Text, _Manifest]] = []
        paths = [path]
        for each in paths:
            for text in self._files.whole(each):
                with self._listing.parsing(text):
                    found.append((text, manifest := json.decode(text.content, type=_Manifest)))
                    if each == path and self._files.is_local:
                        given = manifest.workspaces or []
                        patterns = given.packages if isinstance(given, _Workspaces) else given
                        places = (f"{escape(self._root)}/{pattern.strip('/')}/package.json" for pattern in patterns)
                        members = map(self._files.found_on_disk, places)
                        paths += sorted({member for some in members for member in some}.difference(paths))
        nearest = next(
            (
                f"{folder}/package.json"
                for folder in upwards(self._install.folder)
                if self._files.exists(f"{folder}/package.json")
            ),
            path,
        )
        return found if nearest in paths else found + self._manifests(nearest)

    def _declared(self, text: Text, manifest: _Manifest, locked: dict[str, list[str]], incidental: bool) -> None:
        tables = (manifest.dependencies, manifest.dev_dependencies, manifest.optional_dependencies)
        # These need not be installed at all.
        possible = (manifest.peer_dependencies, manifest.overrides, manifest.resolutions)
        for table in (*tables, *possible):
            is_sure = any(table is each for each in tables)
            for name, given in (table or {}).items():
                spec = parse_dependency(name, given) if isinstance(given, str) else None
                if spec is None:
                    self._listing.has_unknown_name |= is_sure and not incidental
                    continue
                versions = locked.get(name if spec.url else spec.name, ())
                is_locked = any(not each or admits("npm", spec.wanted, each) for each in versions)
                if (spec.name or spec.url) and not is_locked and name not in self._named:
                    self._add(spec, text.author, incidental=incidental or not is_sure)
