"""The options that a framework's guard adds, and the loading of that framework."""

from collections.abc import Sequence
from contextlib import suppress
from importlib import import_module
from importlib.util import find_spec
from typing import Any, ClassVar, NamedTuple

from gatepost.gate import Gate
from gatepost.hosts.common.errors import HostMissing, HostUnsupported
from gatepost.hosts.common.guard import BaseGuard, switch
from gatepost.model.errors import PolicyError
from gatepost.model.extras import advice
from gatepost.model.patterns import name_matcher


class Host(NamedTuple):
    """`module` is the framework's, `extra` is Gatepost's, and `adapter` is the module that attaches."""

    module: str
    release: str
    extra: str
    adapter: str

    def require(self) -> None:
        """Raise `HostMissing` unless it is installed. This does not import it."""
        with suppress(ModuleNotFoundError):  # Its parent package is missing too.
            if find_spec(self.module) is not None:
                return
        raise HostMissing(advice(self.extra, f"Guarding {self.release} or later"))


class HostGuard(BaseGuard):
    """With `interrupt`, a call that needs a person pauses the run.

    `allow_unguarded` names the hosted tools and remote agents that may be used although the gate cannot see into them.
    """

    host: ClassVar[Host]

    def __init__(
        self,
        gate: Gate | None = None,
        agent: str = "",
        *,
        interrupt: bool = False,
        allow_unguarded: Sequence[str] = (),
        **options: Any,
    ) -> None:
        self.host.require()
        names = [allow_unguarded] if isinstance(allow_unguarded, str) else allow_unguarded
        if not isinstance(names, list | tuple | set | frozenset) or not all(isinstance(name, str) for name in names):
            raise PolicyError('allow_unguarded is a list of names, such as ["web_search"].')
        self.allows_unguarded = name_matcher(names)
        self.interrupt = switch("interrupt", interrupt)
        super().__init__(gate, agent, **options)
        if interrupt:
            self.gate.recorder.require()

    def _adapter(self) -> Any:
        """The attaching module, once all that it wraps has been found."""
        try:
            adapter = import_module(self.host.adapter)
            adapter.install()
        except (ImportError, AttributeError, HostUnsupported) as error:
            raise HostUnsupported(
                f"Gatepost cannot guard the installed {self.host.module}: {error}. "
                f"Install {self.host.release}, or a newer Gatepost."
            ) from error
        return adapter
