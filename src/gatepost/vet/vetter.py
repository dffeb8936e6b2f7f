"""Vetting a call's targets, each by the checks of its kind."""

from collections.abc import Iterable, Mapping

from gatepost.model.decision import Finding
from gatepost.model.facts import Elsewhere, Facts
from gatepost.vet.inquiry import Inquiry
from gatepost.vet.settings import VetSettings
from gatepost.vet.targets import Package, Server, Target


class Vetter:
    """Holds no open file or connection of its own, so threads and forked children may share it."""

    def __init__(self, settings: VetSettings, state_dir: str) -> None:
        self.settings = settings
        self.state_dir = state_dir

    def vet(self, targets: Iterable[Target], facts: Facts, written: Mapping[str, str]) -> list[Finding]:
        """All that is known against these targets, strictest first. `written` is what the call leaves in files."""
        distinct = dict.fromkeys(targets)
        inquiry = Inquiry(self.settings, self.state_dir, is_elsewhere=isinstance(facts, Elsewhere))
        findings: list[Finding] = []
        if packages := [target for target in distinct if isinstance(target, Package)]:
            from gatepost.vet.packages import vet_packages

            findings += vet_packages(packages, inquiry)
        if servers := [target for target in distinct if isinstance(target, Server)]:
            from gatepost.vet.servers.checks import vet_servers

            findings += vet_servers(servers, inquiry, facts, written)
        return sorted(dict.fromkeys(findings), key=lambda finding: (-finding.action.strictness, -finding.severity))
