"""The charts."""

from typing import Literal

from litestar import get
from litestar.di import NamedDependency
from litestar.params import FromQuery

from gatepost.server.access.roles import READERS
from gatepost.server.catalog.overview import overview
from gatepost.server.console.charts import STOPS, columns
from gatepost.server.console.visit import Page, Visit

_PERIODS: dict[str, tuple[Literal["hour", "day"], int]] = {
    "day": ("hour", 24),
    "week": ("day", 7),
    "month": ("day", 30),
}


@get("/overview", opt=READERS)
async def show_overview(
    visit: NamedDependency[Visit], period: FromQuery[Literal["day", "week", "month"]] = "week"
) -> Page:
    found = await visit.run(lambda recorder: overview(recorder, *_PERIODS[period]))
    calls, stops = columns(found.periods, ["calls"]), columns(found.periods, STOPS)
    return await visit.page("overview.html", overview=found, period=period, calls_chart=calls, stops_chart=stops)


ROUTES = [show_overview]
