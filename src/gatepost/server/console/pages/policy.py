"""The server's policy, and its versions."""

from difflib import unified_diff

from litestar import get, post
from litestar.di import NamedDependency
from litestar.params import FromPath, URLEncodedBody
from msgspec import Struct

from gatepost.gate.remote.views import Text
from gatepost.model.errors import Absent, GatepostError
from gatepost.record.recorder import Recorder
from gatepost.server.access.roles import ADMINS
from gatepost.server.console.visit import Page, Visit, see
from gatepost.server.fleet import policies
from gatepost.server.fleet.policies import Version


class Edit(Struct):
    based_on: int
    text: str = ""
    why: Text = ""


@get("/policy", opt=ADMINS)
async def show_policy(visit: NamedDependency[Visit]) -> Page:
    versions = await visit.run(_versions)
    edit = Edit(versions[0].number, versions[0].text) if versions else Edit(0)
    return await visit.page("policy.html", versions=versions, edit=edit)


@post("/policy", opt=ADMINS)
async def change_policy(visit: NamedDependency[Visit], data: URLEncodedBody[Edit]) -> Page:
    def change(recorder: Recorder) -> Version:
        return policies.change(recorder, data.text, visit.user.name, data.why, data.based_on)

    if isinstance(result := await visit.attempt(change), GatepostError):
        return await visit.page("policy.html", result, versions=await visit.run(_versions), edit=data)
    return see("/policy", done="policy")


@get("/policy/{number:int}", opt=ADMINS)
async def show_version(visit: NamedDependency[Visit], number: FromPath[int]) -> Page:
    versions = [each for each in await visit.run(_versions) if each.number <= number]
    if not versions or versions[0].number != number:
        raise Absent(f"the policy has no version {number}")
    before = versions[1].text.splitlines() if versions[1:] else []
    lines = list(unified_diff(before, versions[0].text.splitlines(), lineterm=""))[3:]
    difference = ["  ⋯" if line.startswith("@") else f"{line[0]} {line[1:]}" for line in lines]
    return await visit.page("policy_version.html", version=versions[0], difference=difference)


def _versions(recorder: Recorder) -> list[Version]:
    with recorder.reading() as store:
        return policies.versions(store)


ROUTES = [show_policy, change_policy, show_version]
