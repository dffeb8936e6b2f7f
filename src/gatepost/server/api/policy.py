"""The policy that the server holds."""

from typing import Annotated, Any

from litestar import Request, get, put
from litestar.di import NamedDependency
from litestar.params import JSONBody
from msgspec import Meta, Struct

from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import ADMINS, READERS, Principal
from gatepost.server.catalog import standing
from gatepost.server.fleet import policies
from gatepost.server.service import Service
from gatepost.store.policies import Version


class PolicyChange(Struct, forbid_unknown_fields=True):
    text: Annotated[str, Meta(description="The whole policy, as TOML.")]
    why: Annotated[str, Meta(max_length=2000)] = ""
    replaces: Annotated[int | None, Meta(description="The version that was edited. If it is not the newest, 409.")] = (
        None
    )


@get("/v1/policy", opt=READERS, tags=["policy"])
async def policy(service: NamedDependency[Service]) -> Version:
    """The version in force. Its number is 0 until there is one."""
    return await service.run(_current)


@get("/v1/policy/versions", opt=READERS, tags=["policy"])
async def versions(service: NamedDependency[Service]) -> list[Version]:
    """The newest 200, newest first, each with who made it."""
    return await service.run(standing.policy_versions)


@put("/v1/policy", opt=ADMINS, tags=["policy"])
async def change(
    service: NamedDependency[Service], request: Request[Principal, Any, Any], data: JSONBody[PolicyChange]
) -> Version:
    """Make a new version. Once this has answered, it binds every agent's next call."""
    return await service.run(lambda each: policies.change(each, data.text, request.user.name, data.why, data.replaces))


def _current(recorder: Recorder) -> Version:
    with recorder.reading() as store:
        return policies.current(store)


ROUTES = [policy, versions, change]
