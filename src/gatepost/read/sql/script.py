"""Following a script's statements: which run, which are only stored, and which tables the script made itself."""

from collections.abc import Iterator, Sequence
from typing import Literal

from msgspec import Struct, structs

from gatepost.model.errors import OverLimit
from gatepost.model.limits import MAX_CODE_DEPTH
from gatepost.model.values import UNKNOWN
from gatepost.read.sql.losses import LOSSES, Lost, name_at
from gatepost.read.sql.tokens import SQL_SERVER, Dialect, Token, at, statements


class Step(Struct, frozen=True):
    """One thing a script does, and where. `text` is a command, a path, or the verb of a statement left unread."""

    kind: Literal["loss", "shell", "server shell", "include", "write", "other"]
    start: int
    end: int
    text: str = ""
    lost: Lost | None = None
    saved: bool = False
    is_explained: bool = False
    """Whether the next step is what this statement destroys."""


_ONLY_READ = frozenset({"SELECT", "WITH", "VALUES", "TABLE", "USE", "SET", "BEGIN", "START", "COMMIT", "END", "("})
_DESCRIBE = frozenset({"SHOW", "DESCRIBE", "DESC", "EXPLAIN", "HELP"})
_HOLD_STATEMENTS = _ONLY_READ | frozenset(
    {*LOSSES, "INSERT", "CREATE", "MERGE", "REPLACE", "COPY", "DO", "DECLARE", "IF", "ELSE", "ELSIF", "ELSEIF", "FOR"}
    | {"FOREACH", "WHILE", "LOOP", "CASE", "WHEN", "EXCEPTION", "EXEC", "EXECUTE", "PREPARE", "PRINT", "PERFORM"}
    | {"CALL", "EXPLAIN", "ANALYZE", "RETURN", "<", UNKNOWN}
)
_RUN_TEXT = frozenset({"EXEC", "EXECUTE", "PREPARE", "SP_EXECUTESQL", "SP_MSFOREACHTABLE", "XP_CMDSHELL"})
_STARTS = frozenset({*LOSSES, *_RUN_TEXT, "SELECT", "INSERT", "CREATE", "COMMIT", "ROLLBACK", "PRINT"})
_OPENS_STATEMENT = frozenset({"", "(", "BEGIN", "THEN", "ELSE", "LOOP", "ANALYZE", "VERBOSE", "TRY", "ATOMIC"})
# `ON DELETE`, `FOR UPDATE`, `DO UPDATE`, `AFTER INSERT OR DELETE`, `t.update`.
_MAKES_A_NOUN = frozenset({"ON", "FOR", "KEY", "OR", "BEFORE", "AFTER", "OF", ",", ".", "#", "="})
_ROUTINES = frozenset({"FUNCTION", "PROCEDURE", "PROC", "TRIGGER", "RULE", "EVENT", "MACRO", "TASK"})
_REACHING_FUNCTIONS = (
    *"PG_READ_ PG_FILE_ LO_IMPORT LO_EXPORT DBLINK LOAD_FILE LOAD_EXTENSION READFILE WRITEFILE OPENROWSET".split(),
    *"READ_CSV READ_JSON READ_PARQUET READ_TEXT READ_BLOB".split(),
)
_CLIENT_LOOKS = ("\\d", "\\l", "\\x", "\\q", ".tables", ".schema", ".mode", ".header", ".dump", ".quit", ".exit")
_CLIENT_COMMANDS: dict[str, Literal["shell", "include", "write"]] = {
    **dict.fromkeys(("\\!", ".shell", ".system", "system", "!!", ":!!"), "shell"),
    **dict.fromkeys(("\\i", "\\ir", "\\include", "\\include_relative", "\\.", ".read", "source", ":r"), "include"),
    **dict.fromkeys(("\\o", "\\out", "\\g", "\\w", ".output", ".once", ".backup", ".save"), "write"),
}


class Script:
    """Reads text in one dialect into `steps`."""

    def __init__(self, dialect: Dialect, throwaway: bool) -> None:
        self.steps: list[Step] = []
        self._dialect = dialect
        self._throwaway = throwaway
        self._made: set[str] = set()
        """The tables, and `table column` pairs, that hold nothing from before this script."""
        self._routines: dict[str, range] = {}
        self._transaction: int | None = None
        """The first step that a ROLLBACK would undo."""
        self._span = (0, 0)
        self._depth = 0
        self._defining = False

    def read(self, text: str) -> None:
        if self._depth > MAX_CODE_DEPTH:
            raise OverLimit(f"Its SQL runs SQL more than {MAX_CODE_DEPTH} levels deep.")
        routine, first, blocks = None, 0, 0
        for tokens in statements(text, self._dialect):
            if tokens and not self._depth:
                self._span = tokens[0].start, tokens[-1].end
            if routine is None and (routine := _routine_defined(tokens)) is not None:
                self._add("other", "CREATE")
                first, blocks, self._defining = len(self.steps), 0, True
                self._read_body(tokens)
            if tokens:
                self._statement(tokens)
            if routine is not None:
                blocks += _blocks_opened(tokens)
                if not tokens or (blocks <= 0 and self._dialect != SQL_SERVER):
                    self._store(routine, first)
                    routine = None
        if routine is not None and blocks <= 0:
            self._store(routine, first)

    def _add(self, kind: Literal["shell", "server shell", "include", "write", "other"], text: str) -> None:
        self.steps.append(Step(kind, *self._span, text))

    def _read_nested(self, text: str) -> None:
        self._depth += 1
        self.read(text)
        self._depth -= 1

    def _read_body(self, tokens: list[Token]) -> None:
        for index, token in enumerate(tokens):
            if token.kind == "string" and (tokens[0].key == "DO" or at(tokens, index - 1).key == "AS"):
                self._read_nested(token.text)

    def _store(self, routine: str, first: int) -> None:
        self.steps[first:] = [structs.replace(step, saved=True) for step in self.steps[first:]]
        self._routines[routine] = range(first, len(self.steps))
        self._defining = False

    def _statement(self, tokens: list[Token]) -> None:
        verb = tokens[0].key
        if tokens[0].kind == "command":
            self._client_command(tokens[0].text)
            return
        if verb in _DESCRIBE and not _analyzes(tokens):
            return
        self._follow_transaction(tokens)
        if verb not in _ONLY_READ or _reaches_out(tokens):
            self._add("other", verb if verb.isalpha() else "")
        if verb == "ATTACH":
            self._throwaway = False
        elif verb == "DO":
            self._read_body(tokens)
        elif tokens[-1].kind == "command":
            # psql's \gexec runs each value that the query returns.
            self._read_nested(_text_built(tokens[1:-1]))
        if verb in ("CALL", "EXEC", "EXECUTE", "SELECT", "PERFORM") and not self._defining:
            for index in self._routines.pop(name_at(tokens, 1)[0].lower(), ()):
                self.steps[index] = structs.replace(self.steps[index], saved=False)
        if verb in _HOLD_STATEMENTS or verb in _RUN_TEXT or at(tokens, 1).key == ":":
            for clause in _clauses(tokens):
                self._clause(clause[0].key, clause[1:])

    def _follow_transaction(self, tokens: list[Token]) -> None:
        verb = tokens[0].key
        if verb in ("BEGIN", "START") and len(tokens) <= 2:
            self._transaction = len(self.steps)
        elif verb == "ROLLBACK" and len(tokens) == 1 and self._transaction is not None:
            self.steps[self._transaction :] = [step for step in self.steps[self._transaction :] if not step.lost]
            self._transaction = None
        elif verb not in ("SELECT", "WITH", "INSERT", "UPDATE", "DELETE", "EXPLAIN"):
            # MySQL and Oracle commit at any other statement.
            self._transaction = None

    def _clause(self, verb: str, rest: list[Token]) -> None:
        if verb in LOSSES:
            for lost in LOSSES[verb](rest):
                if self._throwaway or self._is_own(lost):
                    lost = structs.replace(lost, loss="replaceable")
                if self.steps and self.steps[-1] == Step("other", *self._span, verb):
                    self.steps[-1] = structs.replace(self.steps[-1], is_explained=True)
                self.steps.append(Step("loss", *self._span, lost=lost))
        if verb in ("CREATE", "ALTER"):
            self._note_made(verb, rest)
        elif verb == "PROGRAM":
            self._add("server shell", rest[0].text)
        elif verb == "INSERT":
            self._add("other", verb)
        elif verb in _RUN_TEXT and not _calls_procedure(verb, rest) and (text := _text_built(rest)):
            if verb == "XP_CMDSHELL":
                self._add("server shell", text)
            else:
                self._read_nested(text)

    def _is_own(self, lost: Lost) -> bool:
        name = lost.name.lower()
        if lost.what.endswith("table") and name.startswith(("#", "@", "temp.", "pg_temp.")):
            return True
        if f"{lost.what.rpartition(' ')[2]} {name}" in self._made:
            return True
        return bool(lost.columns) and all(f"column {name} {column.lower()}" in self._made for column in lost.columns)

    def _note_made(self, verb: str, rest: list[Token]) -> None:
        keys = [token.key for token in rest[:7]]
        index = next((index for index, key in enumerate(keys) if key in ("TABLE", "DATABASE", "SCHEMA")), None)
        if index is None:
            return
        name, end = name_at(rest, index + 1)
        name, following = name.lower(), at(rest, end).key
        if UNKNOWN in name:
            return
        if verb == "CREATE":
            # With IF NOT EXISTS it may have been there, and full, all along.
            if "EXISTS" not in keys or "TEMP" in keys or "TEMPORARY" in keys:
                self._made.add(f"{keys[index].lower()} {name}")
        elif following == "ADD":
            self._made.add(f"column {name} {name_at(rest, end + 1)[0].lower()}")
        elif following == "RENAME":
            self._made.clear()

    def _client_command(self, text: str) -> None:
        word = next((mark for mark in ("\\!", "!!", ":!!") if text.startswith(mark)), "") or text.split()[0]
        argument, kind = text[len(word) :].strip(), _CLIENT_COMMANDS.get(word.lower())
        bare = argument.rstrip(";").strip("'\"")
        if word == ".open":
            self._throwaway = False
        elif word == ".restore" and not self._throwaway:
            self.steps.append(Step("loss", *self._span, lost=Lost("the contents of the database", "")))
        elif word == "\\copy":
            for clause in (clause for tokens in statements(argument, self._dialect) for clause in _clauses(tokens)):
                if clause[0].key == "PROGRAM":
                    self._add("shell", clause[1].text)
            self._add("other", "COPY")
        elif kind == "shell":
            self._add(kind, bare if argument[:1] in "'\"" else argument)
        elif kind and bare.startswith("|"):
            self._add("shell", bare[1:])
        elif kind and bare and bare != "stdout":
            self._add(kind, bare)
        elif not word.startswith(_CLIENT_LOOKS):
            self._add("other", "client command")


def _reaches_out(statement: list[Token]) -> bool:
    """Whether a query stores its result, or calls a function that touches files or other servers."""
    levels = [statement]
    for tokens in levels:
        levels += (token.inner for token in tokens if token.inner)
        if any(token.key == "INTO" or token.key.startswith(_REACHING_FUNCTIONS) for token in tokens):
            return True
    return False


def _analyzes(tokens: list[Token]) -> bool:
    """Whether an EXPLAIN also runs its statement."""
    keys = [token.key for token in at(tokens, 1).inner or tokens[1:3]] + [""]
    return any(
        key in ("ANALYZE", "ANALYSE") and keys[index + 1] not in ("FALSE", "OFF", "0") for index, key in enumerate(keys)
    )


def _routine_defined(tokens: list[Token]) -> str | None:
    if at(tokens, 0).key in ("CREATE", "ALTER"):
        for index, token in enumerate(tokens[:12]):
            if token.key in _ROUTINES:
                return name_at(tokens, index + 1)[0].lower()
            if token.key in ("TABLE", "VIEW", "INDEX", "DATABASE", "SCHEMA"):
                break
    return None


def _blocks_opened(tokens: list[Token]) -> int:
    count = 0
    for index, token in enumerate(tokens):
        following = at(tokens, index + 1).key
        if token.key == "END":
            count -= following not in ("IF", "LOOP", "WHILE", "REPEAT")
        elif token.key in ("BEGIN", "CASE") and at(tokens, index - 1).key != "END":
            count += following not in ("TRAN", "TRANSACTION")
    return count


def _clauses(statement: list[Token]) -> Iterator[list[Token]]:
    """The statements in a statement, from their verbs on: those of CTEs and blocks, and T-SQL's without `;`."""
    levels = [statement]
    for tokens in levels:
        clause: list[Token] = []
        for index, token in enumerate(tokens):
            if token.inner:
                levels.append(token.inner)
            if _starts_clause(tokens, index, at(clause, 0).key):
                if clause:
                    yield clause
                clause = [token]
            elif clause:
                clause.append(token)
        if clause:
            yield clause


def _starts_clause(tokens: list[Token], index: int, current: str) -> bool:
    key = tokens[index].key
    if key not in _STARTS:
        if key == "END":
            return index == len(tokens) - 1 and not any(token.key == "CASE" for token in tokens)
        return (
            key == "PROGRAM" and at(tokens, index + 1).kind == "string" and at(tokens, index - 1).key in ("TO", "FROM")
        )
    before, after = at(tokens, index - 1).key, at(tokens, index + 1).key
    if key in _RUN_TEXT:
        return True
    if before in _MAKES_A_NOUN:
        return False
    if current == "ALTER" and key in LOSSES:
        if at(tokens, 1).key in ("PUBLICATION", "EXTENSION", "DEFAULT"):
            return False
        return after in ("TABLE", "DATABASE", "SCHEMA", "FROM") or (
            key == "UPDATE" and at(tokens, index + 2).key == "SET"
        )
    if key in ("TRUNCATE", "DELETE"):
        # Both are also names of columns and functions, and MERGE has a bare DELETE.
        opens = not index or (before and before in _OPENS_STATEMENT and after not in ("WHEN", "WHERE", "OUTPUT"))
        return bool(opens) or (after == ("TABLE" if key == "TRUNCATE" else "FROM") and before != "SELECT")
    return True


def _calls_procedure(verb: str, rest: list[Token]) -> bool:
    """Whether this is `EXEC name 'argument'`, whose strings are data."""
    first = at(rest, 0)
    return verb.startswith("EXEC") and first.kind == "word" and first.key not in ("IMMEDIATE", "FORMAT", "CONCAT")


def _text_built(tokens: Sequence[Token]) -> str:
    """The SQL that an expression puts together from literals, or nothing if it has none."""
    start = next((index for index, token in enumerate(tokens) if token.kind in ("string", "group")), None)
    if start is None:
        return ""
    if tokens[start].kind == "group":
        # `EXECUTE name(...)` passes parameters to a prepared statement.
        builds = not start or tokens[start - 1].key in ("FORMAT", "CONCAT", "IMMEDIATE")
        return _text_built(tokens[start].inner) if builds else ""
    pieces: list[str] = []
    for token in tokens[start:]:
        if token.key in (",", "USING", "INTO", "FROM"):
            break
        if token.kind == "string":
            pieces.append(token.text)
        elif token.kind != "symbol" and pieces[-1] != UNKNOWN:
            pieces.append(UNKNOWN)
    return "".join(pieces)
