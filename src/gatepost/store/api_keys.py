"""A server's API keys. Only the digest of each is kept."""

from msgspec import Struct

from gatepost.store.database import Row, Table
from gatepost.store.store import Store

_SELECT = "SELECT id, name, role, agents, who, time, revoked FROM api_keys"
_BETWEEN_AGENTS = "/"  # No agent's name has one.


class ApiKey(Struct, frozen=True):
    id: str
    name: str
    role: str
    agents: tuple[str, ...]
    by: str
    time: int
    revoked: int | None = None


class ApiKeys(Table):
    def all(self) -> list[ApiKey]:
        return [_as_key(row) for row in self._query(f"{_SELECT} ORDER BY time, id")]

    def live(self) -> list[ApiKey]:
        return [_as_key(row) for row in self._query(f"{_SELECT} WHERE revoked IS NULL ORDER BY time, id")]

    def find_live(self, digest: str) -> ApiKey | None:
        rows = self._query(f"{_SELECT} WHERE digest = ? AND revoked IS NULL", (digest,))
        return _as_key(rows[0]) if rows else None

    def add(self, key: ApiKey, digest: str) -> None:
        self._execute(
            "INSERT INTO api_keys (id, digest, name, role, agents, who, time) VALUES (?, ?, ?, ?, ?, ?, ?)",
            (key.id, digest, key.name, key.role, _BETWEEN_AGENTS.join(key.agents), key.by, key.time),
        )

    def revoke(self, key_id: str, time: int) -> None:
        self._execute("UPDATE api_keys SET revoked = ? WHERE id = ?", (time, key_id))


def has_keys(store: Store) -> bool:
    """Whether any key is live, whatever its role."""
    return bool(store.database.query("SELECT 1 FROM api_keys WHERE revoked IS NULL LIMIT 1"))


def _as_key(row: Row) -> ApiKey:
    key_id, name, role, agents, by, time, revoked = row
    return ApiKey(key_id, name, role, tuple(agents.split(_BETWEEN_AGENTS)) if agents else (), by, time, revoked)
