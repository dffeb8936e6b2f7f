"""Faults that a file switches on, so that they reach a process which is running already."""

import builtins
from contextlib import suppress
from pkgutil import resolve_name

SEAMS = {
    "policy": ["gatepost.policy:Policy.rulebook"],
    "reading": ["gatepost.assess:read_call"],
    "rules": ["gatepost.rules.rulebook:Rulebook.judge"],
    "vetting": ["gatepost.vet.vetter:Vetter.vet"],
    "claiming": ["gatepost.authority.chain:Chain.claim"],
    "describing": ["gatepost.record.scribe:digest_arguments"],
    "scrubbing": ["gatepost.record.scrub:scrubbed"],
    "settling": ["gatepost.gate.pending:Pending.with_objections", "gatepost.gate.settling:settled_as_usual"],
    "appending": [f"gatepost.store.entries:Entries.append{how}" for how in ("", "_all", "_if_clear")],
    "sealing": ["gatepost.record.recorder:seal_if_wanted"],
}


def install(switch, patch=setattr):
    """The file `switch` holds a stage and the name of an error, or a state of the store."""

    def fault():
        with open(switch) as file:
            return file.read().partition(" ")[::2]

    def wrap(seam, around):
        module, _, path = seam.partition(":")
        owner, _, name = path.rpartition(".")
        holder = resolve_name(f"{module}:{owner}")
        real = getattr(holder, name)
        patch(holder, name, lambda *args, **options: around(real, *args, **options))

    def failing(stage):
        def around(real, *args, **options):
            at, error = fault()
            if at == stage:
                raise getattr(builtins, error)("a private detail")
            return real(*args, **options)

        return around

    def run(real, database, statement, values):
        """The errors are SQLite's own, and so is what they do to a transaction."""
        state, connection = fault()[0], database._connection
        if state == "locked":
            database.patience = 0
        if state not in ("full", "read-only") or not statement.startswith(("BEGIN", "INSERT", "UPDATE", "DELETE")):
            return real(database, statement, values)
        connection.execute("PRAGMA max_page_count=1" if state == "full" else "PRAGMA query_only=1")
        try:
            if statement.startswith("INSERT INTO entries"):
                statement, values = "INSERT INTO entries (body, mac) VALUES (zeroblob(1000000), '')", ()
            return real(database, statement, values)
        finally:
            with suppress(Exception):
                connection.execute("PRAGMA max_page_count=1000000000")
                connection.execute("PRAGMA query_only=0")

    for stage, seams in SEAMS.items():
        for seam in seams:
            wrap(seam, failing(stage))
    wrap("gatepost.store.sqlite:SQLite._run", run)
    wrap("gatepost.record.schedule:Schedule.count_write", lambda real, self: real(self) or fault()[0] == "sealing")
    patch(resolve_name("gatepost.record.recorder"), "LOOK_AROUND_SECONDS", 0)
