"""The indexes that pip, uv and Poetry are set up to use."""

import os
import sys
import tomllib
from collections.abc import Iterator, Sequence
from configparser import Error, RawConfigParser
from contextlib import suppress

from msgspec import MsgspecError, Struct, convert

from gatepost.model.values import UNKNOWN
from gatepost.vet.installs.files import Author, Files
from gatepost.vet.installs.listing import index_at
from gatepost.vet.packages.routes import PUBLIC
from gatepost.vet.targets import Index


class NamedIndex(Struct, rename="kebab"):
    """An entry of uv's `index`, or of Poetry's `source`."""

    url: str = ""
    name: str = ""
    default: bool = False
    explicit: bool = False
    priority: str = "primary"


class UvIndexes(Struct, rename="kebab"):
    index: list[NamedIndex] = []
    index_url: str = ""
    extra_index_url: list[str] = []
    find_links: list[str] = []
    pip: "UvIndexes | None" = None


class Indexes:
    """Settings are taken from the weakest to the strongest. A folder of wheels is not an index to anyone."""

    def __init__(self) -> None:
        self.main: Index | None = PUBLIC
        self.extra: list[Index] = []
        self.named: dict[str, Index] = {}
        self.users_own: list[Index] = []

    def all(self) -> tuple[Index, ...]:
        """Empty if packages can only come from this machine."""
        return tuple(dict.fromkeys((*self.extra, *filter(None, [self.main]))))

    def set(self, main: str, extra: Sequence[str], author: Author) -> None:
        if main.strip():
            self.main = self.at(main, author)
        self.extra += filter(None, (self.at(url, author) for url in extra))

    def at(self, url: str, author: Author) -> Index | None:
        name, equals, rest = url.strip().partition("=")
        url = rest if equals and "/" not in name else url.strip()  # uv takes `name=url`.
        if url in self.named:
            return self.named[url]
        if "://" not in url or url.startswith("file:"):
            return Index(url, author) if url == UNKNOWN else None
        index = index_at(url, author, self.users_own)
        if author == "user":
            self.users_own.append(index)
        return index

    def take_uv(self, table: UvIndexes, author: Author) -> None:
        self.set(table.index_url, table.extra_index_url + table.find_links, author)
        for entry in table.index:
            self._name(entry, author)
            if not entry.explicit:
                self.set(entry.url * entry.default, [entry.url] * (not entry.default), author)
        if table.pip:
            self.take_uv(table.pip, author)

    def take_poetry(self, sources: Sequence[NamedIndex], author: Author) -> None:
        for source in sources:
            self._name(source, author)
            if source.url and source.priority != "explicit":
                self.set("", [source.url], author)

    def _name(self, entry: NamedIndex, author: Author) -> None:
        if index := self.at(entry.url, author):
            self.named[entry.name] = index


def take_pip_settings(indexes: Indexes, files: Files) -> None:
    main: tuple[str, Author] = ("", "user")
    extra = main
    for text in (text for path in _pip_files(files) for text in files.read(path, "user")):
        parser = RawConfigParser(strict=False)
        with suppress(Error):
            parser.read_string(text.content)
        for section in filter(parser.has_section, ("global", "install")):
            options = {key.lstrip("-").replace("_", "-"): (value, text.author) for key, value in parser.items(section)}
            main, extra = options.get("index-url", main), options.get("extra-index-url", extra)
    indexes.set(main[0], (), main[1])
    indexes.set("", extra[0].split(), extra[1])
    indexes.set(files.environ.get("PIP_INDEX_URL", ""), files.environ.get("PIP_EXTRA_INDEX_URL", "").split(), "user")


def _pip_files(files: Files) -> Iterator[str]:
    """In the order of pip's documentation, the strongest last."""
    env, home = files.environ, files.home
    chosen = env.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return
    yield from (f"{folder}/pip/pip.conf" for folder in (env.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":"))
    yield from ("/etc/pip.conf", "/Library/Application Support/pip/pip.conf")
    if not files.is_on_disk(chosen):
        yield from (f"{home}/.pip/pip.conf", f"{config_home(files)}/pip/pip.conf")
        yield f"{home}/Library/Application Support/pip/pip.conf"
    if files.sees_this_machine:
        yield f"{env.get('VIRTUAL_ENV') or sys.prefix}/pip.conf"
    if chosen:
        yield os.path.abspath(chosen)


def take_uv_files(indexes: Indexes, files: Files, paths: Sequence[str], owner: Author) -> None:
    for text in (text for path in paths for text in files.whole(path, owner)):
        # uv refuses to run with settings that it cannot read.
        with suppress(ValueError, MsgspecError, RecursionError):
            indexes.take_uv(convert(tomllib.loads(text.content), UvIndexes), text.author)


def users_uv_files(files: Files) -> list[str]:
    if chosen := files.environ.get("UV_CONFIG_FILE"):
        return [os.path.abspath(chosen)]
    return [] if files.environ.get("UV_NO_CONFIG") else ["/etc/uv/uv.toml", f"{config_home(files)}/uv/uv.toml"]


def take_uv_variables(indexes: Indexes, files: Files) -> None:
    env = files.environ
    extra = f"{env.get('UV_INDEX', '')} {env.get('UV_EXTRA_INDEX_URL', '')}".split()
    indexes.set(env.get("UV_DEFAULT_INDEX") or env.get("UV_INDEX_URL", ""), extra, "user")


def config_home(files: Files) -> str:
    return files.environ.get("XDG_CONFIG_HOME") or f"{files.home}/.config"
