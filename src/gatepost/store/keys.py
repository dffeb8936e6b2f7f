"""The secret keys of a store, by name."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from gatepost.model.errors import StoreError
from gatepost.store.folder import KEY_FILES, SECRET, create_once, prepare, replace_file

KEY_BYTES = 32

_SUFFIX = ".key"
_LONGEST = 4096


class KeyRing(ABC):
    """Every failure is a `StoreError`. A key made inside a transaction may be rolled back with it."""

    @abstractmethod
    def get(self, name: str) -> bytes | None: ...

    @abstractmethod
    def ensure(self, name: str, candidate: bytes) -> bytes:
        """The key of that name. If there is none yet, `candidate` becomes it; of several that race, one wins."""

    @abstractmethod
    def replace(self, name: str, key: bytes) -> None: ...

    @abstractmethod
    def remove(self, name: str) -> None: ...

    @abstractmethod
    def place(self, name: str) -> str:
        """How messages refer to a key."""

    def secret(self, name: str) -> bytes:
        """32 random bytes, made once, and the same for all who share the store."""
        return self.ensure_random(SECRET + name, os.urandom(KEY_BYTES))

    def ensure_random(self, name: str, candidate: bytes) -> bytes:
        key = self.ensure(name, candidate)
        if len(key) != KEY_BYTES:
            raise StoreError(f"{self.place(name)} is damaged: restore it, or set GATEPOST_HOME to another folder")
        return key


class KeyFiles(KeyRing):
    """A file for each key, beside an embedded store."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def names(self) -> list[str]:
        with _using_the_folder():
            files = [name for name in os.listdir(self._folder) if name.startswith(KEY_FILES)]
        return [name.removesuffix(_SUFFIX) for name in files if name.endswith(_SUFFIX)]

    def get(self, name: str) -> bytes | None:
        with _using_the_folder(), suppress(FileNotFoundError):
            return self._read(name)
        return None

    def ensure(self, name: str, candidate: bytes) -> bytes:
        with _using_the_folder():
            prepare(self._folder)
            create_once(self.place(name), candidate, durable=True)
            return self._read(name)

    def replace(self, name: str, key: bytes) -> None:
        with _using_the_folder():
            replace_file(self.place(name), key)

    def remove(self, name: str) -> None:
        with _using_the_folder(), suppress(FileNotFoundError):
            os.unlink(self.place(name))

    def place(self, name: str) -> str:
        return os.path.join(self._folder, name + _SUFFIX)

    def _read(self, name: str) -> bytes:
        with open(self.place(name), "rb") as file:
            return file.read(_LONGEST)


@contextmanager
def _using_the_folder() -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError) as error:
        raise StoreError(f"the state folder cannot be used ({error}): set GATEPOST_HOME to a writable one") from error
