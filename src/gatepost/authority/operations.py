"""What a holder of grants asks of the store."""

from gatepost.authority import ledger
from gatepost.authority.chain import Link
from gatepost.authority.terms import Terms
from gatepost.model.call import with_those_above
from gatepost.record.recorder import Recorder
from gatepost.record.recording import Operation


class Mint(Operation[Link], frozen=True):
    """As `ledger.mint`. With `paused_in`, a grant that was paused under that label is taken up again."""

    above: tuple[Link, ...]
    name: str
    terms: tuple[Terms, ...]
    shared: bool = True
    renew: bool = False
    after_expiry: bool = True
    paused_in: str = ""
    case: str = ""

    def run(self, recorder: Recorder) -> Link:
        above, terms = self.above, self.terms
        with recorder.changing(durable=self.renew) as store:
            key = recorder.key
            if self.renew:
                ledger.renew(store, key, store.grants.named(self.agent), "", "")
            if self.paused_in and above and (row := store.grants.paused(self.paused_in, above[-1].grant, self.agent)):
                link = Link(row.id, row.agent, ledger.expiry(above, terms, row.created), terms)
                ledger.take_over(store, link, above)
                return link
            return ledger.mint(
                store, key, above, self.name, terms, shared=self.shared, after_expiry=self.after_expiry, case=self.case
            )

    @property
    def agent(self) -> str:
        return f"{self.above[-1].agent}/{self.name}" if self.above else self.name


class Finish(Operation[None], frozen=True):
    link: Link
    case: str

    def run(self, recorder: Recorder) -> None:
        with recorder.changing(durable=False) as store:
            ledger.finish(store, recorder.key, self.link, self.case)


class Pause(Operation[None], frozen=True):
    grant: str
    label: str

    def run(self, recorder: Recorder) -> None:
        with recorder.changing(durable=False) as store:
            store.grants.pause(self.grant, self.label)


class Granted(Operation[list[Link]], frozen=True):
    """The newest chain that the store has for an agent, or for the nearest one above it."""

    agent: str

    def run(self, recorder: Recorder) -> list[Link]:
        from gatepost.authority.tree import lineage

        with recorder.reading() as store:
            for path in reversed(with_those_above(self.agent)):
                if row := store.grants.revoked(path) or store.grants.newest_standing(path):
                    return lineage(store, row.id)
        return []
