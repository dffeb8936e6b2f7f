"""The registries that npm, pnpm, Yarn and Bun are set up to use."""

import os
import re
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress

from msgspec import MsgspecError, Struct, convert
from msgspec.structs import replace

from gatepost.model.effects.packages import Install
from gatepost.vet.installs.files import Author, Files, Text
from gatepost.vet.installs.listing import index_at
from gatepost.vet.targets import Index

_SETTING = re.compile(
    r"""^[ \t]*["']?((?:@[^\s:]+:)?registry|//\S+:_authToken)["']?[ \t]*[= ][ \t]*["']?([^\s"']+)""", re.MULTILINE
)
_VARIABLE = re.compile(r"\$\{(\w+)\??\}")
_USUAL_NODE = "/usr/local/bin/node"
_OWN_SETTINGS = {"yarn": (".yarnrc", ".yarnrc.yml"), "bun": (".bunfig.toml", "bunfig.toml")}


class Registries:
    """Settings are taken from the weakest to the strongest."""

    def __init__(self, install: Install, root: str, files: Files) -> None:
        self._by_scope: dict[str, Index] = {}
        self._tokens: dict[str, str] = {}
        self.users_own: list[Index] = []
        self._environ = files.environ
        env = {name.lower(): value for name, value in files.environ.items()}
        own = _OWN_SETTINGS.get(install.manager, ())
        users = [
            env.get("npm_config_globalconfig") or _global_npmrc(files),
            env.get("npm_config_userconfig") or f"{files.home}/.npmrc",
        ]
        users += [f"{files.home}/{name}" for name in own]
        for path in users:
            self._take(files.whole(path, "user"))
        if root != files.home and "global" not in install.flags:
            for name in (".npmrc", *own):
                self._take(files.whole(f"{root}/{name}"))
        self._set("", env.get("npm_config_registry", ""), "user")
        if install.manager == "yarn":
            self._set("", env.get("yarn_npm_registry_server") or env.get("yarn_registry", ""), "user")
        self._set("", install.index_url, "agent")
        for scope, _, url in (each.partition("=") for each in install.extra_indexes):
            self._set(scope, url, "agent")

    def of(self, name: str) -> tuple[Index, ...]:
        index = self._by_scope.get(name.partition("/")[0]) or self._by_scope.get("")
        if index is None:
            return ()
        place = f"//{index.url.partition('//')[2].rstrip('/')}/"
        token = next((token for start, token in self._tokens.items() if place.startswith(start)), "")
        return (replace(index, token=token) if index.named_by == "user" else index,)

    def _take(self, texts: list[Text]) -> None:
        for text in texts:
            # The manager itself refuses to run with settings that it cannot read.
            with suppress(ValueError, MsgspecError, RecursionError):
                for key, value in _settings(text):
                    if text.author == "user":
                        value = _VARIABLE.sub(lambda found: self._environ.get(found[1], ""), value)
                    if not key.startswith("//"):
                        self._set(key.removesuffix("registry").rstrip(":"), value, text.author)
                    elif text.author == "user":
                        self._tokens[key.removesuffix(":_authToken").rstrip("/") + "/"] = value

    def _set(self, scope: str, url: str, author: Author) -> None:
        if url.strip():
            self._by_scope[scope] = index_at(url, author, self.users_own)
            if author == "user":
                self.users_own.append(self._by_scope[scope])


class _Address(Struct):
    url: str = ""


class _BunInstall(Struct):
    registry: str | _Address = ""
    scopes: dict[str, str | _Address] = {}


def _settings(text: Text) -> Iterator[tuple[str, str]]:
    """Under the keys of `.npmrc`."""
    if text.path.endswith(".yml"):
        from gatepost.vet.installs.yaml_pairs import yaml_pairs

        for keys, value in yaml_pairs(text.content):
            if keys[-1:] == ("npmRegistryServer",):
                yield f"@{keys[1]}:registry" if keys[0] == "npmScopes" else "registry", value
    elif text.path.endswith(".toml"):
        table = convert(tomllib.loads(text.content).get("install", {}), _BunInstall)
        scopes = {f"@{scope.lstrip('@')}:registry": given for scope, given in table.scopes.items()}
        for key, given in {"registry": table.registry, **scopes}.items():
            yield key, given if isinstance(given, str) else given.url
    else:
        yield from _SETTING.findall(text.content)


def _global_npmrc(files: Files) -> str:
    """npm's prefix is the folder above the one that holds `node`."""
    node = os.path.realpath(shutil.which("node") or _USUAL_NODE) if files.sees_this_machine else _USUAL_NODE
    return f"{os.path.dirname(os.path.dirname(node))}/etc/npmrc"
