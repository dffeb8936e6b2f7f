"""The commands that read, prove and look after the record."""

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from cyclopts import App, Parameter

from gatepost.cli.root import ByOption, JsonOption, app

if TYPE_CHECKING:
    from gatepost.record.selection import Selection

record_app = App(name="record", help="Look after the record: its checkpoint, keys, archives and kept values.")
app.command(record_app)


@Parameter(name="*")
@dataclass(frozen=True, kw_only=True)
class Filters:
    agent: Annotated[str | None, Parameter(help="Only this agent and its delegates.")] = None
    case: Annotated[str | None, Parameter(help="Only this case: its id, or the client's reference.")] = None
    tool: Annotated[str | None, Parameter(help="Only this tool.")] = None
    action: Annotated[str | None, Parameter(help="Only this verdict: allow, defer, review or deny.")] = None
    reason: Annotated[str | None, Parameter(help="Only decisions with this reason code.")] = None
    session: Annotated[str | None, Parameter(help="Only this session.")] = None
    since: Annotated[str | None, Parameter(help="From this time (UTC): 2027-01-31, 2h, yesterday.")] = None
    until: Annotated[str | None, Parameter(help="Up to this time, or to the end of this day.")] = None

    def selection(self) -> "Selection":
        from gatepost.record.selection import Selection

        return Selection(**asdict(self))


NO_FILTERS = Filters()


@app.command
def log(*, filters: Filters = NO_FILTERS, json: bool = False, limit: int = 50, values: bool = False) -> int:
    """Show the record, newest first.

    Parameters
    ----------
    json
        Print a JSON object for each entry, one to a line.
    limit
        How many to show; 0 for all.
    values
        Also show what is kept apart, such as the arguments of a stopped call and why it was stopped.
    """
    from gatepost.cli.log import log

    return log(filters.selection(), json=json, limit=limit, values=values)


@app.command
def verify(
    bundle: str | None = None, /, *, checkpoint: str | None = None, key: str | None = None, json: JsonOption = False
) -> int:
    """Check the record, or a bundle. Exits 1 on a fault.

    Parameters
    ----------
    bundle
        An evidence bundle or an archive to check instead of the record.
    checkpoint
        A file with an earlier checkpoint, which the record or the bundle must extend.
    key
        The public key to trust, or a file that holds it.
    """
    from gatepost.cli.verify import verify

    return verify(bundle, checkpoint=checkpoint, key=key, json=json)


@app.command
def export(
    file: str,
    /,
    *,
    filters: Filters = NO_FILTERS,
    format: Literal["bundle", "jsonl", "csv", "html"] | None = None,
    no_values: bool = False,
    json: JsonOption = False,
) -> int:
    """Write a case, a period or the whole record to a new file.

    Parameters
    ----------
    file
        Where to write. A name that ends in .gz is compressed.
    format
        Default: jsonl, csv or html for a name that ends so, and otherwise an evidence bundle.
    no_values
        Leave out the values that were kept.
    """
    from gatepost.cli.evidence import export

    return export(file, filters.selection(), format, not no_values, json)


@record_app.command
def checkpoint() -> int:
    """Seal the record and print its signed checkpoint, to be kept elsewhere."""
    from gatepost.cli.evidence import checkpoint

    return checkpoint()


@record_app.command
def key(
    *,
    all: Annotated[bool, Parameter(help="Print the earlier keys too, oldest first.")] = False,
    json: JsonOption = False,
) -> int:
    """Print the public key."""
    from gatepost.cli.evidence import key

    return key(all, json)


@record_app.command
def rotate(*, by: ByOption = None, json: JsonOption = False) -> int:
    """Replace the signing key with one that it vouches for, and print the new public key."""
    from gatepost.cli.evidence import rotate

    return rotate(by, json)


@record_app.command
def archive(file: str, /, *, before: str, by: ByOption = None, json: JsonOption = False) -> int:
    """Move old entries and their values to a file that verifies.

    Parameters
    ----------
    file
        Where to write. A name that ends in .gz is compressed.
    before
        Move what is older than this: 2027-01-31, 90d.
    """
    from gatepost.cli.evidence import archive

    return archive(file, before, by, json)


@record_app.command
def erase(*, case: str | None = None, expired: bool = False, by: ByOption = None, json: JsonOption = False) -> int:
    """Erase kept values. Their entries stay, and still verify.

    Parameters
    ----------
    case
        Those of this case: its id, or the client's reference.
    expired
        Those that have expired.
    """
    from gatepost.cli.evidence import erase

    return erase(case, expired, by, json)


@record_app.command
def acknowledge(*, why: str, by: ByOption = None, json: JsonOption = False) -> int:
    """Accept the loss of entries that were damaged before they were sealed, so that the rest verifies again.

    Parameters
    ----------
    why
        What you know of the damage, for the record.
    """
    from gatepost.cli.evidence import acknowledge

    return acknowledge(why, by, json)
