"""The people who sign in to a server, their sessions, and their attempts to sign in."""

from msgspec import Struct
from msgspec.structs import astuple

from gatepost.store.database import Table

_SELECT = "SELECT name, role, password, subject, time FROM accounts"


class Account(Struct, frozen=True):
    """A local account has the hash of a `password`. One from an OIDC provider has a `subject`."""

    name: str
    role: str
    password: str | None
    subject: str | None
    time: int


class Accounts(Table):
    def all(self) -> list[Account]:
        return [Account(*row) for row in self._query(f"{_SELECT} ORDER BY name")]

    def find(self, name: str) -> Account | None:
        return next((Account(*row) for row in self._query(f"{_SELECT} WHERE name = ?", (name,))), None)

    def by_subject(self, subject: str) -> Account | None:
        return next((Account(*row) for row in self._query(f"{_SELECT} WHERE subject = ?", (subject,))), None)

    def add(self, account: Account) -> bool:
        statement = "INSERT INTO accounts (name, role, password, subject, time) VALUES (?, ?, ?, ?, ?)"
        return bool(self._execute(f"{statement} ON CONFLICT DO NOTHING", astuple(account)))

    def set_role(self, name: str, role: str) -> None:
        self._execute("UPDATE accounts SET role = ? WHERE name = ?", (role, name))

    def set_password(self, name: str, password: str) -> None:
        self._execute("UPDATE accounts SET password = ? WHERE name = ?", (password, name))

    def remove(self, name: str) -> None:
        self._execute("DELETE FROM accounts WHERE name = ?", (name,))


class WebSession(Struct, frozen=True):
    name: str
    role: str
    began: int
    seen: int


class WebSessions(Table):
    def find(self, digest: str) -> WebSession | None:
        statement = "SELECT name, role, began, seen FROM web_sessions JOIN accounts USING (name) WHERE digest = ?"
        return next((WebSession(*row) for row in self._query(statement, (digest,))), None)

    def add(self, digest: str, name: str, time: int) -> None:
        statement = "INSERT INTO web_sessions (digest, name, began, seen) VALUES (?, ?, ?, ?)"
        self._execute(statement, (digest, name, time, time))

    def touch(self, digest: str, time: int) -> None:
        self._execute("UPDATE web_sessions SET seen = ? WHERE digest = ?", (time, digest))

    def end(self, digest: str) -> None:
        self._execute("DELETE FROM web_sessions WHERE digest = ?", (digest,))

    def end_all_of(self, name: str) -> None:
        self._execute("DELETE FROM web_sessions WHERE name = ?", (name,))

    def end_begun_before(self, time: int) -> None:
        self._execute("DELETE FROM web_sessions WHERE began < ?", (time,))


class SignInAttempts(Table):
    """Each attempt is counted under several sources, such as its address and the name that it tried."""

    def since(self, source: str, time: int) -> list[int]:
        statement = "SELECT time FROM sign_in_attempts WHERE source = ? AND time > ? ORDER BY time"
        return [row[0] for row in self._query(statement, (source, time))]

    def add(self, source: str, attempt: str, time: int) -> None:
        self._execute("INSERT INTO sign_in_attempts (source, attempt, time) VALUES (?, ?, ?)", (source, attempt, time))

    def forget(self, attempt: str) -> None:
        self._execute("DELETE FROM sign_in_attempts WHERE attempt = ?", (attempt,))

    def keep_between(self, start: int, end: int) -> None:
        self._execute("DELETE FROM sign_in_attempts WHERE time < ? OR time > ?", (start, end))
