"""Proving, exporting and erasing."""

from typing import Annotated, Any

from litestar import Request, get, post
from litestar.di import NamedDependency
from litestar.openapi import ResponseSpec
from litestar.params import FromQuery, JSONBody, QueryParameter, SkipValidation
from litestar.response import Stream

from gatepost.gate.remote.views import (
    ENTRIES_HEADER,
    FIRST_HEADER,
    Erased,
    EraseOrder,
    SignedCheckpoint,
    Verification,
    VerifyOrder,
)
from gatepost.record.evidence import Format, Record
from gatepost.record.recorder import Recorder
from gatepost.record.selection import Selection
from gatepost.server.access.roles import ADMINS, AUDITORS, READERS, Principal
from gatepost.server.api.parameters import selecting
from gatepost.server.catalog import long_work, verification
from gatepost.server.errors import Failure
from gatepost.server.service import Service

_DOWNLOAD = "application/octet-stream"
"""For every format, so that no browser shows a report as one of the server's own pages."""


@get(
    "/v1/record/export",
    opt=AUDITORS,
    tags=["record"],
    media_type=_DOWNLOAD,
    responses={409: ResponseSpec(Failure, generate_examples=False, description="The record does not verify.")},
    **selecting("format", "values"),
)
async def export_record(
    service: NamedDependency[Service],
    request: Request[Principal, Any, Any],
    selection: NamedDependency[SkipValidation[Selection]],
    format: FromQuery[Format] = "bundle",
    values: Annotated[bool, QueryParameter(description="Whether to include the values that are kept.")] = True,
) -> Stream:
    """A file of the entries that meet every condition. The header `Gatepost-Entries` counts them."""
    export = await service.run(
        lambda recorder: long_work.export(recorder, selection, format, values, request.user.name)
    )
    headers = {
        "Content-Disposition": f'attachment; filename="gatepost-record.{format}"',
        ENTRIES_HEADER: str(export.entries),
        FIRST_HEADER: str(export.first_in_store),
    }
    return Stream(export.chunks, headers=headers, media_type=_DOWNLOAD)


@get("/v1/record/checkpoint", opt=READERS, tags=["record"])
async def get_checkpoint(service: NamedDependency[Service]) -> SignedCheckpoint:
    """Seal every entry, and give the signed checkpoint, to be kept elsewhere."""
    return SignedCheckpoint(await service.run(lambda recorder: Record(recorder).checkpoint()))


@get("/v1/record/keys", opt=READERS, tags=["record"])
async def get_public_keys(service: NamedDependency[Service]) -> list[str]:
    """Oldest first. The last one signs now, and the first verifies whatever any of them signed."""
    return await service.run(lambda recorder: Record(recorder).public_keys())


@get("/v1/record/verification", opt=READERS, tags=["record"])
async def get_verification(service: NamedDependency[Service]) -> Verification | None:
    """The last verification of the whole record, or null if none has ended yet."""
    return await service.run(verification.last_verification)


@post("/v1/record/verification", opt=AUDITORS, tags=["record"], status_code=200)
async def verify_record(service: NamedDependency[Service], data: JSONBody[VerifyOrder]) -> Verification:
    """Verify the whole record now. It has verified if `faults` is empty."""

    def work(recorder: Recorder) -> Verification:
        with long_work.a_turn():
            return verification.verify_now(recorder, data.checkpoint, data.key)

    return await service.run(work)


@post("/v1/record/erase", opt=ADMINS, tags=["record"], status_code=200)
async def erase_case(
    service: NamedDependency[Service], request: Request[Principal, Any, Any], data: JSONBody[EraseOrder]
) -> Erased:
    """Erase the values kept for a case, or for all with a client's reference. The entries stay, and still verify."""

    def work(recorder: Recorder) -> Erased:
        with long_work.a_turn():
            return Erased(Record(recorder).erase(data.case, by=request.user.name))

    return await service.run(work)


ROUTES = [export_record, get_checkpoint, get_public_keys, get_verification, verify_record, erase_case]
