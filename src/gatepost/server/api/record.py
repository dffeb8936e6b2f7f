"""Reading the record."""

from typing import Annotated, Literal

from litestar import get
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, QueryParameter, SkipValidation

from gatepost.gate.remote.views import Cases, EntryWithValues, Found, Overview, Timeline
from gatepost.record.selection import Selection
from gatepost.server.access.roles import READERS
from gatepost.server.api.parameters import Before, Limit, selecting
from gatepost.server.catalog import cases, overview, search
from gatepost.server.service import Service


@get("/v1/record", opt=READERS, tags=["record"], **selecting("before", "limit"))
async def search_record(
    service: NamedDependency[Service],
    selection: NamedDependency[SkipValidation[Selection]],
    before: Before = None,
    limit: Limit = 50,
) -> Found:
    """The entries that meet every condition, newest first. A decision comes with its outcome."""
    return await service.run(lambda recorder: search.search(recorder, selection, before, limit))


@get("/v1/record/entries/{seq:int}", opt=READERS, tags=["record"])
async def get_entry(service: NamedDependency[Service], seq: FromPath[int]) -> EntryWithValues:
    """One entry, with the values that are still kept for it."""
    return await service.run(lambda recorder: search.entry(recorder, seq))


@get("/v1/record/cases", opt=READERS, tags=["record"])
async def list_cases(service: NamedDependency[Service], before: Before = None, limit: Limit = 25) -> Cases:
    """Cases, the last to open first."""
    return await service.run(lambda recorder: cases.recent_cases(recorder, before, limit))


@get("/v1/record/cases/{case_id:str}", opt=READERS, tags=["record"])
async def get_case(
    service: NamedDependency[Service], case_id: FromPath[str], before: Before = None, limit: Limit = 200
) -> Timeline:
    """The newest entries of a case, oldest first, with their values."""
    return await service.run(lambda recorder: cases.timeline(recorder, case_id, before, limit))


@get("/v1/overview", opt=READERS, tags=["record"])
async def get_overview(
    service: NamedDependency[Service],
    by: FromQuery[Literal["hour", "day"]] = "hour",
    periods: Annotated[int, QueryParameter(ge=1, le=400, description="How many hours or days, up to now.")] = 24,
) -> Overview:
    """Calls and stops over time, the noisiest rules, time to review and open requests."""
    return await service.run(lambda recorder: overview.overview(recorder, by, periods))


ROUTES = [search_record, get_entry, list_cases, get_case, get_overview]
