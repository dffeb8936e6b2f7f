"""The pipeline of a gate whose store is in its state folder."""

from contextlib import suppress

from gatepost.gate.pending import Pending
from gatepost.gate.pipeline import Pipeline
from gatepost.gate.settling import Settled, settle_call
from gatepost.model.decision import Finding
from gatepost.model.errors import StoreError
from gatepost.oversight.breakers import notice_model
from gatepost.oversight.desk import Desk
from gatepost.oversight.halts import halted
from gatepost.policy import Policy
from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.store.grants import Ending
from gatepost.store.halts import last_known
from gatepost.store.store import Store


class EmbeddedPipeline(Pipeline):
    recorder: Recorder

    def __init__(self, policy: Policy, state_dir: str) -> None:
        recorder = Recorder(state_dir)
        super().__init__(policy, recorder)

    def make_desk(self) -> Desk:
        return Desk(self.recorder)

    def may_stand(self, grant: str) -> bool:
        return self.recorder.attempt(_ending, grant, insist=True) in ("", "revoked")

    def notice_model(self, agent: str, model: str) -> None:
        if any(each.model_change and each.watch(agent) for each in self.policy.breakers):
            # It is told again at the next reply.
            with suppress(StoreError), self.recorder.changing(durable=False) as store:
                notice_model(store, self.recorder.key, agent, model)

    def _halt_before_vetting(self, agent: str) -> Finding | None:
        return halted(last_known(self.recorder.folder), agent)

    def _settled(self, pending: Pending) -> Settled:
        return settle_call(self.recorder, pending)


def _ending(store: Store, key: Key, grant: str) -> Ending | None:
    return store.grants.ending(grant)
