"""The record: searching it, an entry, cases, export, and whether it verifies."""

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, URLEncodedBody
from msgspec import Struct

from gatepost.gate.remote.views import Text, Verification
from gatepost.model.errors import GatepostError
from gatepost.oversight.kept_call import kept_call
from gatepost.record.entry import Decided
from gatepost.record.proof.notes import BadNote
from gatepost.record.proof.signers import Head, head_of
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Selection
from gatepost.server.access.roles import AUDITORS, READERS
from gatepost.server.api.parameters import Before
from gatepost.server.catalog import cases, long_work, search, verification
from gatepost.server.console.visit import Page, Visit, see


class KeptCheckpoint(Struct):
    checkpoint: Text = ""


@get("/record", opt=READERS)
async def show_record(visit: NamedDependency[Visit], before: Before = None) -> Page:
    filters = _filters(visit)
    found = await visit.attempt(lambda recorder: search.search(recorder, Selection(**filters), before))
    if isinstance(found, GatepostError):
        return await visit.page("record.html", found, filters=filters)
    return await visit.page("record.html", filters=filters, found=found)


@get("/record/{seq:int}", opt=READERS)
async def show_entry(visit: NamedDependency[Visit], seq: FromPath[int]) -> Page:
    found = await visit.run(lambda recorder: search.entry(recorder, seq))
    call = kept_call(found.values) if isinstance(found.line.entry, Decided) else None
    return await visit.page("entry.html", line=found.line, values=found.values, call=call, problem=found.problem)


@get("/cases", opt=READERS)
async def show_cases(visit: NamedDependency[Visit], before: Before = None) -> Page:
    return await visit.page("cases.html", found=await visit.run(lambda recorder: cases.recent_cases(recorder, before)))


@get("/cases/{case:str}", opt=READERS)
async def show_case(visit: NamedDependency[Visit], case: FromPath[str], before: Before = None) -> Page:
    timeline = await visit.run(lambda recorder: cases.timeline(recorder, case, before))
    return await visit.page("case.html", timeline=timeline)


@get("/export", opt=AUDITORS)
async def show_export(visit: NamedDependency[Visit]) -> Page:
    return await visit.page("export.html", filters=_filters(visit))


@get("/export/file", opt=AUDITORS)
async def download(
    visit: NamedDependency[Visit], format: FromQuery[str] = "html", values: FromQuery[bool] = False
) -> Page:
    """The API sends the file. A mistake is caught first, so that it shows on the form."""
    filters = _filters(visit)
    found = await visit.attempt(lambda recorder: search.search(recorder, Selection(**filters), limit=1))
    if isinstance(found, GatepostError):
        return await visit.page("export.html", found, filters=filters)
    if not found.lines and found.next is None:
        return await visit.page("export.html", GatepostError("no entry matches"), filters=filters)
    return see("/v1/record/export", format=format, values=str(values).lower(), **filters)


@get("/integrity", opt=READERS)
async def show_integrity(visit: NamedDependency[Visit]) -> Page:
    return await _integrity_page(visit, verification=await visit.run(verification.last_verification))


@post("/integrity", opt=AUDITORS)
async def verify(visit: NamedDependency[Visit], data: URLEncodedBody[KeptCheckpoint]) -> Page:
    def work(recorder: Recorder) -> Verification:
        with long_work.a_turn():
            return verification.verify_now(recorder, data.checkpoint or None)

    result = await visit.attempt(work)
    if isinstance(result, GatepostError):
        last = await visit.run(verification.last_verification)
        return await _integrity_page(visit, result, data.checkpoint, verification=last)
    return await _integrity_page(visit, verification=result) if data.checkpoint else see("/integrity")


async def _integrity_page(visit: Visit, error: GatepostError | None = None, typed: str = "", **values: object) -> Page:
    head = await visit.run(_latest_head)
    return await visit.page("integrity.html", error, head=head, kept_checkpoint=typed, **values)


def _latest_head(recorder: Recorder) -> Head | None:
    """None if it is damaged, which verifying reports."""
    with recorder.reading() as store:
        seal = store.seals.latest()
    try:
        return head_of(seal) if seal else None
    except BadNote:
        return None


def _filters(visit: Visit) -> dict[str, str]:
    given = visit.request.query_params
    return {name: text for name in Selection.__struct_fields__ if (text := given.get(name, "").strip())}


ROUTES = [show_record, show_entry, show_cases, show_case, show_export, download, show_integrity, verify]
