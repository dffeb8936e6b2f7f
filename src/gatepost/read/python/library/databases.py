"""Database connections, and the SQL that code executes."""

import ast
import re
from contextlib import AbstractContextManager, nullcontext

from gatepost.model.effects.resources import Destroy
from gatepost.model.values import UNKNOWN, join
from gatepost.read.python.library.processes import run_program
from gatepost.read.python.library.registry import Invocation, describes, known, method
from gatepost.read.python.values import Handle, Table, Value, text_of

_SCRATCH = known("sqlite3.Connection")
"""A database in memory or in a temporary file, and whatever is made from it. Nothing done to it is a loss."""

_SCRATCH_ADDRESS = re.compile(r"(?:sqlite[\w+]*:///?)?(?::memory:|file::memory:.*|.*mode=memory.*|/tmp/.*|)", re.DOTALL)
_CHANGES_DATA = re.compile(r"\b(?:drop|delete|truncate|update|alter|merge|replace|overwrite|program)\b", re.IGNORECASE)
_CREATES = re.compile(r"\bcreate\s++(?:temp\w*+\s++)?table\s++(\w++)(?=\s*+\()", re.IGNORECASE)
_ADDS_COLUMN = re.compile(r"\balter\s++table\s++\w++\s++add\s++column\s++(?!if\b)(\w++)", re.IGNORECASE)
_SERVER_DRIVERS = frozenset(
    "psycopg psycopg2 asyncpg pg8000 pymysql mysql MySQLdb mariadb pyodbc pymssql oracledb sqlalchemy django".split()
)
_WORD = re.compile(r"\w+")
# These also take search terms or addresses, so there only what starts as a statement counts.
_MAY_NOT_BE_SQL = ("sql", "query", "fetch", "fetchrow", "fetchval")


def _is_scratch(address: Value | None) -> bool:
    return address is not None and _SCRATCH_ADDRESS.fullmatch(text_of(address)) is not None


@describes("sqlite3 aiosqlite duckdb", "connect")
@describes("sqlalchemy sqlmodel", "create_engine")
@describes("sqlalchemy.ext.asyncio", "create_async_engine")
def _connect(call: Invocation) -> Value | None:
    call.walk.unseen_call(call.node)
    address = call.get(0, "database", "url")
    if address is not None and call.verb == "connect" and not _is_scratch(address):
        call.walk.point(call.node)
        call.reading.read(call.path(0, "database"))
        return _open_file(call, call.path(0, "database"))
    scratch = _is_scratch(address) or (address is None and call.name == "duckdb.connect")
    return Handle(_SCRATCH) if scratch else None


def _open_file(call: Invocation, path: str) -> Value | None:
    from gatepost.read.sql.rebuilds import Rebuilds, is_trial_database

    if is_trial_database(call.reading.names_of(path)[-1]):
        return Handle(_SCRATCH)
    if "prod" not in path and call.walk.rebuilds is None:
        call.walk.rebuilds = Rebuilds()
    return None


@describes("sqlite3.Connection", "*")
def _made_from_scratch(call: Invocation) -> Value:
    return call.subject


@describes("sqlalchemy.orm sqlmodel", "Session")
def _session(call: Invocation) -> Value | None:
    return call.get(0, "bind")


@describes("django.conf.settings", "configure")
def _configure_django(call: Invocation) -> None:
    walk, databases = call.walk, call.get(None, "DATABASES")
    walk.unseen_call(call.node)
    known_settings = {name: value for name, value in call.keywords.items() if name != UNKNOWN}
    walk.attributes.update((("settings", name), value) for name, value in known_settings.items())
    if type(databases) is Table:
        entries = databases.entries.values()
        walk.scratch_database = all(type(one) is Table and _is_scratch(one.entries.get("NAME")) for one in entries)


@describes("sqlalchemy sqlalchemy.sql sqlmodel", "text DDL")
@describes("psycopg.sql psycopg2.sql", "SQL Identifier")
def _statement(call: Invocation) -> Value:
    return call.text(0, "text")


def _spared(call: Invocation) -> bool:
    """Whether the call acts on a throwaway database. If not, it is a call into a library."""
    call.walk.unseen_call(call.node)
    values = (*call.args, *call.keywords.values())
    return call.walk.scratch_database or any(type(value) is Handle and value.kind is _SCRATCH for value in values)


@method("execute executemany executescript exec_driver_sql execute_sql", acts=False)
@method(" ".join(_MAY_NOT_BE_SQL), acts=False)
@describes("pandas", "read_sql read_sql_query")
def _execute(call: Invocation) -> Value | None:
    statement = call.text(int(call.name.startswith("method")), "sql", "query", "statement", "operation")
    if _spared(call):
        return call.subject
    match call.node:
        case ast.Call(args=[ast.Call(func=ast.Name(id="delete"), args=[ast.Name(id=model)])]):
            destroy(call, "every row of", model)
    find = _CHANGES_DATA.match if call.verb in _MAY_NOT_BE_SQL else _CHANGES_DATA.search
    created, first = call.walk.created_tables, len(call.reading.effects)
    if find(statement.lstrip()):
        # The SQL reader spares a table or column that the same text made, so it is shown what earlier calls made.
        earlier = [created[word] for word in dict.fromkeys(_WORD.findall(statement)) if word in created]
        with _acting(call):
            call.reading.run_code("sql", join([*earlier, statement]), call.verb)
    elif statement == UNKNOWN:
        call.walk.actions += call.verb == "sql" or call.verb not in _MAY_NOT_BE_SQL
    if call.walk.rebuilds and not _imports_server_driver(call):
        call.walk.rebuilds.follow(statement, call.reading.effects[first:])
    if not call.reading.saved:
        created.update((found[1], f"{found[0]} (id int);\n") for found in _CREATES.finditer(statement))
        created.update((found[1], f"{found[0]} int;\n") for found in _ADDS_COLUMN.finditer(statement))
    return None


def _imports_server_driver(call: Invocation) -> bool:
    """Whether a statement may be for another database than the file that the code opened."""
    return any(name.partition(".")[0] in _SERVER_DRIVERS for name, _ in call.walk.imports[:256])


def _acting(call: Invocation) -> AbstractContextManager[None]:
    """Get ready to emit effects. A test's are only saved, since a runner gives it a database of its own."""
    walk = call.walk
    walk.point(call.node)
    walk.actions += 1
    entry = getattr(walk.stack[0], "name", "") if walk.caller_unseen and walk.stack else ""
    return call.reading.only_saved() if entry.startswith(("test", "setUp", "tearDown")) else nullcontext()


def destroy(call: Invocation, what: str, name: str = "") -> None:
    if not _spared(call):
        with _acting(call):
            call.reading.emit(Destroy("database", what, str(name)))


@describes("django.core.management", "call_command", acts=True)
def _manage(call: Invocation) -> None:
    if not _spared(call):
        run_program(call, ["django-admin", *map(text_of, call.args)], captured=True)
