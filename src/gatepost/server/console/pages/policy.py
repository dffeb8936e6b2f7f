"""The server's policy, and its versions."""

from difflib import unified_diff

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, URLEncodedBody
from msgspec import Struct

from gatepost.gate.remote.views import Text
from gatepost.model.errors import Absent, GatepostError
from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import ADMINS, READERS
from gatepost.server.catalog import standing
from gatepost.server.console.visit import Page, Visit, see
from gatepost.server.fleet import policies
from gatepost.store.policies import Policies, Version


class Edit(Struct):
    based_on: int
    text: str = ""
    why: Text = ""


@get("/policy", opt=READERS)
async def show_policy(visit: NamedDependency[Visit]) -> Page:
    versions = await visit.run(standing.policy_versions)
    edit = Edit(versions[0].number, versions[0].text) if versions else Edit(0)
    return await visit.page("policy.html", versions=versions, edit=edit)


@post("/policy", opt=ADMINS)
async def change_policy(visit: NamedDependency[Visit], data: URLEncodedBody[Edit]) -> Page:
    def change(recorder: Recorder) -> Version:
        return policies.change(recorder, data.text, visit.user.name, data.why, data.based_on)

    if isinstance(result := await visit.attempt(change), GatepostError):
        return await visit.page("policy.html", result, versions=await visit.run(standing.policy_versions), edit=data)
    return see("/policy", done="policy")


@get("/policy/{number:int}", opt=READERS)
async def show_version(visit: NamedDependency[Visit], number: FromPath[int]) -> Page:
    def look(recorder: Recorder) -> list[Version | None]:
        with recorder.reading() as store:
            return [Policies(store.database).numbered(each) for each in (number - 1, number)]

    before, version = await visit.run(look)
    if version is None:
        raise Absent(f"the policy has no version {number}")
    lines = list(unified_diff(before.text.splitlines() if before else [], version.text.splitlines(), lineterm=""))[3:]
    difference = ["  ⋯" if line.startswith("@") else f"{line[0]} {line[1:]}" for line in lines]
    return await visit.page("policy_version.html", version=version, difference=difference)


ROUTES = [show_policy, change_policy, show_version]
