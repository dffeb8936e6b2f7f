"""The policy of a coding agent's hook: the user's own, with the project's laid over it.

A cloned repository can bring a policy. Until a person pins its content, only what `tightening` passes takes effect.
"""

import os
import stat
from contextlib import suppress
from hashlib import sha256
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct, structs

from gatepost.model.errors import PolicyError
from gatepost.model.limits import MAX_FILE_BYTES
from gatepost.model.mistakes import at
from gatepost.model.patterns import listed
from gatepost.model.typed import typed
from gatepost.policy.file import parse
from gatepost.policy.policy import FILE_NAME, Policy, own_policy_path
from gatepost.policy.schema import PolicyFile
from gatepost.policy.tightening import tightening
from gatepost.store.folder import TRUSTED, prepare, replace_file

S = TypeVar("S", bound=Struct)


class Source(NamedTuple):
    """A file, read once, so that what is pinned is what is parsed."""

    path: str
    content: bytes

    @property
    def folder(self) -> str:
        return os.path.dirname(self.path)


class Sources(NamedTuple):
    """What a hook's policy is made from. `pin` is the digest that the person trusted, if any."""

    own: Source
    project: Source | None
    pin: bytes


class Layered(NamedTuple):
    policy: Policy
    trusted: bool = False
    ignored: tuple[str, ...] = ()
    """The project's keys that wait for `gatepost trust`."""


def project_policy_path(folder: str) -> str | None:
    """The nearest from `folder` up to its repository's root. Outside a repository, a file above may be anybody's."""
    places = [folder := os.path.realpath(folder)]
    while not os.path.lexists(os.path.join(places[-1], ".git")):
        if places[-1] == "/":
            places = [folder]
            break
        places.append(os.path.dirname(places[-1]))
    return next(filter(os.path.lexists, (os.path.join(place, FILE_NAME) for place in places)), None)


def find_sources(project_path: str | None, state: str) -> Sources:
    path = own_policy_path()
    is_absent = path == os.devnull or not (os.environ.get("GATEPOST_POLICY") or os.path.lexists(path))
    own = Source(path, b"") if is_absent else _read(path)
    if project_path is None or (not is_absent and os.path.realpath(path) == os.path.realpath(project_path)):
        return Sources(own, None, b"")
    pin = b""
    with suppress(OSError), open(_pin_path(project_path, state), "rb") as file:
        pin = file.read()
    return Sources(own, _read(project_path), pin)


def layered(sources: Sources) -> Layered:
    """Raises `PolicyError` if either file is broken."""
    own, project, pin = sources
    files = [] if own.path == os.devnull else [own.path]
    with at(own.path):
        base = Policy(_settings(parse(own.content), own.folder), own.path, files, own.folder)
    if project is None:
        return Layered(base)
    with at(project.path):
        written, ignored = parse(project.content), list[str]()
        typed(written, PolicyFile)
        if not (trusted := bool(pin) and pin == _digest(project)):
            written, ignored = tightening(written, base)
        over = _settings(written, project.folder)
        tables = [f"{key}[{index}]" for key in ("rule", "allow") for index in range(len(written.get(key, ())))]
        tables += (f"authority.{name}" for name in over.authority)
        settings, files = laid_over(base.settings, over, written), [*base.files, project.path]
        policy = Policy(settings, project.path, files, own.folder, dict.fromkeys(tables, project.folder))
    return Layered(policy, trusted, tuple(ignored))


def trust(sources: Sources, state: str) -> None:
    """Pin the project's policy as it was read. Raises `PolicyError` if it would be broken once trusted."""
    assert sources.project
    pin = _digest(sources.project)
    layered(sources._replace(pin=pin))
    prepare(state)
    replace_file(_pin_path(sources.project.path, state), pin)


def distrust(project_path: str, state: str) -> None:
    with suppress(FileNotFoundError):
        os.unlink(_pin_path(project_path, state))


def _pin_path(project_path: str, state: str) -> str:
    return os.path.join(state, TRUSTED, sha256(os.fsencode(project_path)).hexdigest())


def _digest(project: Source) -> bytes:
    """Of the policy and of its Cedar file, which is as much a part of it."""
    cedar = _settings(parse(project.content), project.folder).cedar
    parts = [project, _read(cedar)] if cedar else [project]
    return b"".join(sha256(part.content).hexdigest().encode() for part in parts)


def _read(path: str) -> Source:
    """In a repository it may be a link to anything, such as a device that never ends."""
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) or status.st_size > MAX_FILE_BYTES:
            raise PolicyError(f"{path}: is not a plain file of at most {MAX_FILE_BYTES // 2**20} MB")
        with open(path, "rb") as file:
            return Source(path, file.read(MAX_FILE_BYTES))
    except OSError as error:
        raise PolicyError(f"{path}: cannot be read: {error.strerror}") from None


def _settings(document: dict[str, Any], folder: str) -> PolicyFile:
    """With the paths of files made absolute, since the two layers lie in different folders."""

    def whole(path: str) -> str:
        return path if "://" in path else os.path.join(folder, os.path.expanduser(path))

    settings = typed(document, PolicyFile)
    servers = structs.replace(settings.vet.servers, feeds=[whole(feed) for feed in listed(settings.vet.servers.feeds)])
    return structs.replace(
        settings,
        cedar=settings.cedar and whole(settings.cedar),
        project_root=settings.project_root and whole(settings.project_root),
        vet=structs.replace(settings.vet, servers=servers),
    )


def laid_over(base: S, over: S, written: dict[str, Any]) -> S:
    """Of the keys that are `written`, lists add up, named tables replace their namesakes, and other values win."""
    changes = {}
    for field in structs.fields(base):
        if field.name not in written:
            continue
        below, value = getattr(base, field.name), getattr(over, field.name)
        if isinstance(below, Struct):
            value = laid_over(below, value, written[field.name])
        elif isinstance(below, dict):
            value = {**below, **value}
        elif field.default_factory is list:
            # The project's come first, so that an error counts them as its file does.
            value = [*listed(value), *(item for item in listed(below) if item not in listed(value))]
        changes[field.name] = value
    return structs.replace(base, **changes)
