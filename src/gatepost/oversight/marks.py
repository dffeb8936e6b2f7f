"""Facts that an adapter leaves for itself, to find again in any process."""

from gatepost.record.recorder import Recorder
from gatepost.record.recording import Operation
from gatepost.store.grants import NEVER


class Remember(Operation[None], frozen=True):
    marks: tuple[bytes, ...]
    expires: int = NEVER

    def run(self, recorder: Recorder) -> None:
        with recorder.changing(durable=False) as store:
            store.marks.add(b"".join(self.marks), self.expires)


class Recall(Operation[bool], frozen=True):
    mark: bytes

    def run(self, recorder: Recorder) -> bool:
        with recorder.reading() as store:
            return store.marks.has(self.mark)
