"""The desk of a gate that has a server. An agent's key can watch its own requests and revoke its own grants."""

from gatepost.gate.remote.courier import Courier
from gatepost.gate.remote.desk import RemoteDesk
from gatepost.oversight.desk import Desk
from gatepost.oversight.requests import Request
from gatepost.record.recorder import Recorder
from gatepost.record.recording import Operation
from gatepost.store.halts import Halt


class Watch(Operation[Request], frozen=True):
    request: str

    def run(self, recorder: Recorder) -> Request:
        return Desk(recorder).review(self.request)


class Halts(Operation[list[Halt]], frozen=True):
    def run(self, recorder: Recorder) -> list[Halt]:
        return Desk(recorder).halts()


class Revoke(Operation[list[str]], frozen=True):
    grant: str
    by: str
    why: str

    def run(self, recorder: Recorder) -> list[str]:
        return Desk(recorder).revoke(self.grant, by=self.by, why=self.why)


class AgentDesk(RemoteDesk):
    """With a person's key it is a `RemoteDesk` and no more."""

    def __init__(self, courier: Courier) -> None:
        super().__init__(courier.client)
        self._courier = courier

    def review(self, request_id: str) -> Request:
        return self._courier.perform(Watch(str(request_id))) if self._courier.welcome else super().review(request_id)

    def halts(self) -> list[Halt]:
        return self._courier.perform(Halts()) if self._courier.welcome else super().halts()

    def revoke(self, grant: str, *, by: str | None = None, why: str = "") -> list[str]:
        """The record names the key, whoever `by` names."""
        return (
            self._courier.perform(Revoke(grant, "", why)) if self._courier.welcome else super().revoke(grant, why=why)
        )
