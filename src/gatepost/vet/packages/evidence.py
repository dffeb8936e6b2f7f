"""Gathering what is known of each package: from the local index, then OSV's API, then its registry."""

from collections.abc import Callable, Sequence
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from gatepost.model.patterns import name_matcher
from gatepost.vet.inquiry import Inquiry
from gatepost.vet.intel.advisory import Advisory
from gatepost.vet.intel.index import AdvisoryIndex, IndexUnusable, Known
from gatepost.vet.names import is_popular
from gatepost.vet.names.popular import normalise
from gatepost.vet.packages.registry import Project, look_up
from gatepost.vet.packages.routes import Route, route_of
from gatepost.vet.settings import host_of
from gatepost.vet.targets import ECOSYSTEMS, Ecosystem, Package
from gatepost.vet.versions import pinned
from gatepost.vet.web import LookupFailed


class Evidence(Struct):
    """`gap` says why the advisories may not be all there are. `project` is `None` if the registry was not asked."""

    package: Package
    route: Route
    advisories: list[Advisory]
    is_private: bool
    is_unfamiliar: bool
    """Whether its name could be a mistake: someone chose it, and it is neither popular nor vouched for by policy."""
    gap: str = ""
    project: Project | LookupFailed | None = None

    def malware(self) -> list[Advisory]:
        """The reports that hold whichever release would be taken."""
        reports = [each for each in self.advisories if each.malware]
        ecosystem = self.package.ecosystem
        if reports and (version := pinned(ecosystem, self.package.wanted)):
            return [each for each in reports if each.affects(ecosystem, version)]
        return [each for each in reports if each.affects_all(ecosystem)]

    def in_range(self) -> list[Advisory]:
        """The advisories that hold for some of the releases that could be taken, if there are several."""
        ecosystem, wanted = self.package.ecosystem, self.package.wanted
        if not self.advisories or pinned(ecosystem, wanted):
            return []
        return [each for each in self.advisories if each.may_affect(ecosystem, wanted)]


def gather(packages: Sequence[Package], inquiry: Inquiry) -> list[Evidence]:
    every = []
    for ecosystem in ECOSYSTEMS:
        if own := [package for package in packages if package.ecosystem == ecosystem]:
            every += _from_index(ecosystem, own, inquiry)
    every += _namesakes([each for each in every if each.package.npm_name], inquiry)
    undecided = [each for each in every if not each.package.incidental and not each.malware()]
    _from_api([each for each in undecided if each.gap], inquiry)
    for each in undecided:
        if each.package.only_malware:
            each.advisories = [advisory for advisory in each.advisories if advisory.malware]
    _from_registries([each for each in undecided if _needs_registry(each, inquiry)], inquiry)
    return every


def _namesakes(guessed: list[Evidence], inquiry: Inquiry) -> list[Evidence]:
    """The npm packages that may be meant instead. Their names are as private as they would be on PyPI."""
    guessed = [each for each in guessed if not is_popular("pypi", each.package.name)]
    packages = [
        replace(
            each.package,
            ecosystem="npm",
            name=normalise("npm", each.package.npm_name),
            wanted=pinned("pypi", each.package.wanted) or "",
            indexes=(),
            only_malware=True,
        )
        for each in guessed
    ]
    found = _from_index("npm", packages, inquiry) if packages else []
    for original, namesake in zip(guessed, found, strict=True):
        namesake.route = Route((), original.route.is_public)
        if original.is_private or not original.route.is_public:
            namesake.gap = ""
    return found


def _from_index(ecosystem: Ecosystem, packages: list[Package], inquiry: Inquiry) -> list[Evidence]:
    settings = inquiry.settings
    try:
        known = AdvisoryIndex(inquiry.state_dir).about(ecosystem, {package.name for package in packages})
        gap = _gap(known, ecosystem, inquiry)
    except IndexUnusable as error:
        # Its text names the state folder.
        known, gap = Known(), "the server's index cannot be used" if inquiry.is_elsewhere else str(error)
    route = cache(partial(route_of, ecosystem, inquiry=inquiry))
    private, trusted = _matcher(ecosystem, settings.private), _matcher(ecosystem, settings.trusted)
    found = []
    for package in packages:
        is_private = bool(private(package.name))
        chosen = not (package.locked or package.incidental or is_private or trusted(package.name))
        is_unfamiliar = chosen and not package.only_malware and not is_popular(ecosystem, package.name)
        advisories = list(known.advisories.get(package.name, ()))
        # No public advisory is expected about a name of one's own.
        own_gap = "" if is_private or package.incidental else gap
        found.append(Evidence(package, route(package.indexes), advisories, is_private, is_unfamiliar, own_gap))
    return found


def _matcher(ecosystem: Ecosystem, patterns: list[str]) -> Callable[[str], object]:
    return name_matcher(normalise(ecosystem, pattern.strip().removeprefix(f"{ecosystem}:")) for pattern in patterns)


def _gap(known: Known, ecosystem: Ecosystem, inquiry: Inquiry) -> str:
    if known.coverage is None:
        return f"there is no whole local index for {ecosystem}"
    is_fresh = known.coverage.is_fresh(inquiry.now, inquiry.settings.max_index_age)
    return "" if is_fresh else f"the local index for {ecosystem} is out of date"


def _from_api(unchecked: list[Evidence], inquiry: Inquiry) -> None:
    public = []
    for each in unchecked:
        if inquiry.settings.offline:
            each.gap += ", and vetting is set to work offline"
        elif each.route.is_public:
            public.append(each)
        else:
            each.gap += ", and names from a private index are not sent to OSV"
    if not public:
        return
    from gatepost.vet.intel.api import Query, ask_osv

    packages = [each.package for each in public]
    queries = [Query(each.ecosystem, each.name, pinned(each.ecosystem, each.wanted)) for each in packages]
    answers = ask_osv(queries, inquiry)
    for each, query in zip(public, queries, strict=True):
        answer = answers[query]
        each.advisories += answer.advisories
        each.gap = (
            answer.failure and f"{each.gap}, and asking {host_of(inquiry.settings.osv_api)} failed: {answer.failure}"
        )


def _needs_registry(evidence: Evidence, inquiry: Inquiry) -> bool:
    settings = inquiry.settings
    if settings.offline or evidence.is_private or not evidence.route.askable or evidence.malware():
        return False
    if evidence.is_unfamiliar or (settings.stop_fresh_releases and not evidence.package.locked):
        return True
    return any(each.malware or settings.stop_vulnerabilities for each in evidence.in_range())


def _from_registries(wanting: list[Evidence], inquiry: Inquiry) -> None:
    questions = [(each.package.ecosystem, each.package.name, each.route.askable) for each in wanting]
    projects = inquiry.each(lambda question: look_up(*question, inquiry), questions)
    for each, question in zip(wanting, questions, strict=True):
        each.project = projects[question]
