"""Requests for a person's answer."""

from typing import Annotated, Any

from litestar import Request, get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, FromQuery, JSONBody, QueryParameter

from gatepost.gate.remote.views import Note, Queue, Review, ReviewInContext, Waiting, with_kept
from gatepost.model.errors import OversightError
from gatepost.oversight.desk import Desk
from gatepost.record.kept import ValuesChanged, kept_values
from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import READERS, REVIEWERS, Principal
from gatepost.server.api.parameters import Limit
from gatepost.server.catalog import queue
from gatepost.server.service import Service


@get("/v1/reviews", opt=READERS, tags=["reviews"])
async def list_reviews(
    service: NamedDependency[Service],
    shown: Annotated[queue.Shown, QueryParameter(name="state", description="`past` is any but `pending`.")] = "pending",
    after: Annotated[str | None, QueryParameter(max_length=100, description="The `next` of the page before.")] = None,
    limit: Limit = 50,
) -> Queue:
    """Pending requests come in the order in which they expire. Of any others, the last to open comes first."""
    return await service.run(lambda recorder: queue.queue(recorder, shown, after, limit))


@get("/v1/reviews/waiting", opt=READERS, tags=["reviews"])
async def count_waiting(service: NamedDependency[Service]) -> Waiting:
    """How many requests are pending, and a token that changes when the queue does."""
    return await service.run(queue.waiting)


@get("/v1/reviews/{request_id:str}", opt=READERS, tags=["reviews"])
async def get_review(service: NamedDependency[Service], request_id: FromPath[str]) -> ReviewInContext:
    """A request with its call, its answers and the agent's steps so far."""
    return await service.run(lambda recorder: queue.review(recorder, request_id))


@post("/v1/reviews/{request_id:str}/approve", opt=REVIEWERS, tags=["reviews"], status_code=200)
async def approve(
    service: NamedDependency[Service],
    request: Request[Principal, Any, Any],
    request_id: FromPath[str],
    data: JSONBody[Note],
) -> Review:
    """Let the held call run, once and with exactly those arguments."""
    return await service.run(lambda recorder: _answer(recorder, request_id, True, request.user.name, data.why))


@post("/v1/reviews/{request_id:str}/reject", opt=REVIEWERS, tags=["reviews"], status_code=200)
async def reject(
    service: NamedDependency[Service],
    request: Request[Principal, Any, Any],
    request_id: FromPath[str],
    data: JSONBody[Note],
) -> Review:
    """Refuse the held call, or take back an approval that has not been used. The agent is told why."""
    return await service.run(lambda recorder: _answer(recorder, request_id, False, request.user.name, data.why))


@get("/v1/reviews/values", opt=READERS, tags=["reviews"])
async def get_values(service: NamedDependency[Service], entry: FromQuery[str], kept: FromQuery[str]) -> dict[str, Any]:
    """All that is kept for the `entry` and `kept` of a request or an answer. Empty once that has expired."""

    def read(recorder: Recorder) -> dict[str, Any]:
        with recorder.reading() as store:
            try:
                return kept_values(store, entry, kept) or {}
            except ValuesChanged as error:
                raise OversightError(f"the values of entry {entry} do not have that digest") from error

    return await service.run(read)


def _answer(recorder: Recorder, request_id: str, approves: bool, by: str, why: str) -> Review:
    desk = Desk(recorder)
    answered = (desk.approve if approves else desk.reject)(request_id, by=by, why=why)
    with recorder.reading() as store:
        return with_kept(store, answered)


ROUTES = [list_reviews, count_waiting, get_review, approve, reject, get_values]
