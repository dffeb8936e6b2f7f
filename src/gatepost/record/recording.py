"""What a gate needs of its store, whether that is a file or a server."""

from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Generic, Protocol, TypeVar

from msgspec import Struct

from gatepost.record.key import Key
from gatepost.record.settle import Settlement

if TYPE_CHECKING:
    from gatepost.record.recorder import Recorder

T = TypeVar("T")


class Operation(Struct, Generic[T], frozen=True, tag=True):
    """Work on the store that cannot be put off, as data, so that a server can do it for an agent."""

    def run(self, recorder: "Recorder") -> T:
        raise NotImplementedError


class Witnessing(Protocol):
    """`Recorder` describes each of these."""

    folder: str

    @property
    def key(self) -> Key: ...

    def settle(self, settlement: Settlement) -> bool: ...

    def seal(self) -> None: ...

    def elsewhere(self) -> "Callable[[], Witnessing]": ...


class Recording(Witnessing, Protocol):
    put_off: deque[Settlement]

    @property
    def outage(self) -> str: ...

    def ensure_key(self) -> None: ...

    def perform(self, operation: Operation[T]) -> T: ...

    def catch_up(self) -> None: ...

    def require(self) -> None: ...

    def close(self) -> None: ...
