"""The queue, a request, its answer, and the news that keeps an open page live."""

from contextlib import suppress
from typing import Annotated, Literal

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, QueryParameter, URLEncodedBody
from msgspec import Struct

from gatepost.gate.remote.views import EntryWithValues, Review, ReviewInContext, Text, with_kept
from gatepost.model.errors import Absent, GatepostError
from gatepost.oversight import requests
from gatepost.oversight.desk import Desk
from gatepost.oversight.requests import Request
from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import READERS, REVIEWERS, Principal
from gatepost.server.catalog import queue, search
from gatepost.server.console import queues
from gatepost.server.console.queues import Listing
from gatepost.server.console.visit import Page, Visit, see
from gatepost.server.console.wording import has_answered, too_late


class Answer(Struct):
    answer: Literal["approve", "reject"]
    why: Text = ""

    @property
    def note(self) -> str:
        return self.why.replace("\r\n", "\n").strip()


@get("/", opt=READERS)
async def show_queue(
    visit: NamedDependency[Visit], samples: FromQuery[bool] = False, answered: FromQuery[str] = ""
) -> Page:
    listing = await visit.run(lambda recorder: _listing(recorder, samples))
    return await visit.page("queue.html", listing=listing, answered=await _own_answer(visit, answered))


@get("/history", opt=READERS)
async def show_history(
    visit: NamedDependency[Visit], show: FromQuery[queue.Shown] = "past", after: FromQuery[str | None] = None
) -> Page:
    past = await visit.run(lambda recorder: queue.queue(recorder, show, after))
    return await visit.page("history.html", past=past, show=show)


@get("/requests/{request_id:str}", opt=READERS)
async def show_request(visit: NamedDependency[Visit], request_id: FromPath[str], answered: FromQuery[str] = "") -> Page:
    return await _request_page(visit, request_id, answered=await _own_answer(visit, answered))


@post("/requests/{request_id:str}", opt=REVIEWERS)
async def answer_request(
    visit: NamedDependency[Visit], request_id: FromPath[str], data: URLEncodedBody[Answer]
) -> Page:
    answer = Desk.approve if data.answer == "approve" else Desk.reject
    request = await visit.attempt(
        lambda recorder: answer(Desk(recorder), request_id, by=visit.user.name, why=data.note)
    )
    if isinstance(request, GatepostError):
        return await _request_page(visit, request_id, request, note=data.note)
    if following := await visit.run(lambda recorder: _following(recorder, request, visit.user)):
        return see(f"/requests/{following.id}", answered=request.id)
    return see("/", answered=request.id, samples=str(request.sampled).lower())


@get("/news", opt=READERS)
async def tell_news(
    visit: NamedDependency[Visit],
    listed: Annotated[Literal["held", "samples"] | None, QueryParameter(name="list")] = None,
    known: Annotated[list[str] | None, QueryParameter(max_items=queues.LISTED)] = None,
    opened: Annotated[str, QueryParameter(name="open")] = "",
) -> Page:
    def look(recorder: Recorder) -> tuple[Listing | None, Review | None]:
        with recorder.reading() as store:
            listing = queues.listing(store, listed == "samples", known or ()) if listed else None
            return listing, with_kept(store, requests.find(store, opened)) if opened else None

    listing, review = await visit.run(look)
    return await visit.page("news.html", listing=listing, review=review)


async def _request_page(
    visit: Visit, request_id: str, error: GatepostError | None = None, answered: Request | None = None, note: str = ""
) -> Page:
    found = await visit.run(lambda recorder: queue.review(recorder, request_id))
    request = found.review.request
    listing, steps = await visit.run(lambda recorder: _around(recorder, found))
    return await visit.page(
        "request.html",
        error,
        review=found.review,
        steps=steps,
        has_earlier_steps=found.has_earlier_steps,
        listing=listing,
        answered=answered,
        note=note,
        problem=None,
        refusal=error and (str(error) if request.state == "pending" else too_late(request)),
    )


def _listing(recorder: Recorder, of_samples: bool) -> Listing:
    with recorder.reading() as store:
        return queues.listing(store, of_samples)


def _around(recorder: Recorder, found: ReviewInContext) -> tuple[Listing, list[EntryWithValues]]:
    with recorder.reading() as store:
        return queues.listing(store, found.review.request.sampled), search.with_values(store, found.steps)


def _following(recorder: Recorder, answered: Request, user: Principal) -> Request | None:
    """The next in the list that this person can answer, or else the first."""
    with recorder.reading() as store:
        others = [request for request in queues.front(store, answered.sampled) if not has_answered(request, user)]
    return next((request for request in others if request.opened > answered.opened), others[0] if others else None)


async def _own_answer(visit: Visit, request_id: str) -> Request | None:
    """The store says what was answered, so that a link cannot make the page claim it."""
    with suppress(Absent):
        request = await visit.run(lambda recorder: Desk(recorder).review(request_id)) if request_id else None
        if request and request.state != "expired" and request.answers and request.answers[-1].by == visit.user.name:
            return request
    return None


ROUTES = [show_queue, show_history, show_request, answer_request, tell_news]
