"""SQL text to effects. It classifies tokens and builds no syntax tree, so any dialect reads in linear time."""

from gatepost.model.effects.flow import Opaque
from gatepost.model.effects.resources import Destroy
from gatepost.read.reading import Reading
from gatepost.read.sql.script import Script, Step
from gatepost.read.sql.tokens import DIVIDES_DIALECTS, GUESSES, MYSQL, POSTGRES, SQL_SERVER, SQLITE

_DIALECTS = {"postgres": POSTGRES, "mysql": MYSQL, "sqlite": SQLITE, "sqlserver": SQL_SERVER}


def read_sql(reading: Reading, text: str, *, dialect: str = "", throwaway: bool = False) -> None:
    """Read statements that are sent to a database.

    Without a `dialect` (`postgres`, `mysql`, `sqlite`, `sqlserver`), text that servers would cut differently is read
    in each way, and all that any reading does counts. A `throwaway` database, such as one in memory, has nothing
    to lose.
    """
    guesses = GUESSES if not dialect and DIVIDES_DIALECTS.search(text) else GUESSES[:1]
    steps: dict[object, Step] = {}
    for guess in (_DIALECTS[dialect],) if dialect else guesses:
        script = Script(guess, throwaway)
        script.read(text)
        for step in script.steps:
            steps.setdefault((step.kind, step.text, step.lost, step.saved, step.is_explained), step)
    span = reading.span
    for step in steps.values():
        reading.at(step.start, step.end)
        if step.saved:
            with reading.only_saved():
                _take(reading, step, dialect, throwaway)
        else:
            _take(reading, step, dialect, throwaway)
    reading.span = span


def _take(reading: Reading, step: Step, dialect: str, throwaway: bool) -> None:
    if step.lost:
        reading.emit(Destroy("database", step.lost.what, step.lost.name, step.lost.loss))
    elif step.kind == "shell":
        reading.show(reading.run_code("shell", step.text, "a database client's shell"))
    elif step.kind == "server shell":
        with reading.on_machine("the database server"):
            reading.run_code("shell", step.text, "a database server's shell")
    elif step.kind == "include":
        read_sql_file(reading, step.text, dialect=dialect, throwaway=throwaway)
    elif step.kind == "write":
        reading.write(reading.expand_user(step.text))
    else:
        reading.emit(Opaque(f"SQL {step.text}".rstrip(), remainder=step.is_explained))


def read_sql_file(reading: Reading, path: str, *, dialect: str = "", throwaway: bool = False) -> None:
    """Read a file of statements. Only one that the agent wrote can be seen into."""
    path = reading.expand_user(path)
    for version in reading.script(path) or (reading.read(path),):
        reading.spend(1 + (len(version) >> 6))
        if reading.can_see(version, "SQL"):
            with reading.nested():
                read_sql(reading, version, dialect=dialect, throwaway=throwaway)
