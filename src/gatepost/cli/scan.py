"""`gatepost scan`: options in, a report out."""

from collections.abc import Callable, Iterable, Sequence

from gatepost.cli import ALLOWED, MISUSE, STOPPED
from gatepost.cli.output import complain, console, say, say_finding, say_json, say_marked
from gatepost.model.wording import counted
from gatepost.policy import Policy
from gatepost.scan import baseline as baselines
from gatepost.scan.formats import as_json, as_sarif
from gatepost.scan.git import changed_files
from gatepost.scan.report import Report
from gatepost.scan.scanner import Scanner
from gatepost.scan.sources import Source, excluding, files_under, repository_of

_FILES_IN_A_SHORT_RUN = 200
_LINES_OF_PROGRESS = 10


def scan(
    policy: Policy,
    paths: Sequence[str],
    *,
    staged: bool,
    since: str | None,
    format: str,
    baseline: str | None,
    write_baseline: str | None,
    exclude: Sequence[str],
    version: Callable[[], str],
) -> int:
    accepted = baselines.load(baseline) if baseline and not write_baseline else None
    root, excluded = repository_of(".") or ".", excluding(exclude)
    if staged or since is not None:
        sources = [each for each in changed_files(paths, staged=staged, since=since) if not excluded(each.path, False)]
    else:
        sources = files_under(paths or ["."], excluded)
    report = Scanner(policy, root).scan(_with_progress(sources))
    if write_baseline:
        baselines.save(write_baseline, report.results)
        complain(f"accepted {counted(len(report.results), 'finding')} into {write_baseline}")
        accepted = baselines.load(write_baseline)
    if accepted is not None:
        baselines.apply(accepted, report)
    if format == "text":
        _say_report(report)
    else:
        say_json(as_json(report) if format == "json" else as_sarif(report, policy, version()))
    for path, why in report.unread:
        complain(f"could not scan {path}: {why}")
    return STOPPED if report.stopping else MISUSE if report.unread else ALLOWED


def _with_progress(sources: list[Source]) -> Iterable[Source]:
    """A bar in a terminal. Elsewhere, as in a CI log, a line for each tenth of a long run."""
    if console(stderr=True).is_terminal:
        from rich.progress import track

        yield from track(sources, "Scanning", console=console(stderr=True), transient=True)
        return
    step = max(_FILES_IN_A_SHORT_RUN, len(sources) // _LINES_OF_PROGRESS)
    for done, source in enumerate(sources):
        if done and not done % step:
            complain(f"scanned {done:,} of {len(sources):,} files")
        yield source


def _say_report(report: Report) -> None:
    for result in report.results:
        say_finding(result.finding, f"{result.path}:{result.line}:{result.column}: ")
        say_marked("| ", *result.excerpt)
        say(("  Instead: ", "green"), result.finding.remedy)
        say()
    notes = {
        "suppressed": report.suppressed,
        "in the baseline": report.in_baseline,
        "skipped as binary": report.binary,
        "not scanned": len(report.unread),
    }
    also = "".join(f", {count:,} {note}" for note, count in notes.items() if count)
    stopping = (f"{report.stopping:,} stopping", "bold red" if report.stopping else "green")
    say(f"{counted(report.scanned, 'file')} scanned: {counted(len(report.results), 'finding')}, ", stopping, also)
