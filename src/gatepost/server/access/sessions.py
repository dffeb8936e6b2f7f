"""Sessions of people who have signed in. The cookie is a random id, and the store keeps its digest."""

import secrets

from litestar.datastructures import Cookie

from gatepost.model.durations import SECOND
from gatepost.model.limits import MAX_CLOCK_SKEW
from gatepost.record.entry import now
from gatepost.record.recorder import Recorder
from gatepost.server.access.names import role_named
from gatepost.server.access.roles import Principal
from gatepost.server.access.tokens import digest_of
from gatepost.server.settings import Settings
from gatepost.store.accounts import Account, Accounts, WebSessions

IDLE_SECONDS = 2 * 3600
LONGEST_SECONDS = 12 * 3600
_TOUCH_SECONDS = 60


def begin(recorder: Recorder, account: Account) -> str | None:
    """Give the new session's id, unless the account or its password has changed since it was read."""
    session = secrets.token_urlsafe(32)
    with recorder.changing() as store:
        current = Accounts(store.database).find(account.name)
        if current is None or (current.password, current.subject) != (account.password, account.subject):
            return None
        WebSessions(store.database).end_begun_before(now() - LONGEST_SECONDS * SECOND)
        WebSessions(store.database).add(digest_of(session), account.name, now())
    return session


def holder(recorder: Recorder, session: str, is_activity: bool) -> Principal | None:
    with recorder.reading() as store:
        found = WebSessions(store.database).find(digest_of(session))
    if found is None or now() - found.began > LONGEST_SECONDS * SECOND:
        return None
    if not -MAX_CLOCK_SKEW <= now() - found.seen <= IDLE_SECONDS * SECOND:
        return None
    if is_activity and now() - found.seen > _TOUCH_SECONDS * SECOND:
        with recorder.changing(durable=False) as store:
            WebSessions(store.database).touch(digest_of(session), now())
    return Principal(found.name, role_named(found.role))


def end(recorder: Recorder, session: str) -> None:
    with recorder.changing() as store:
        WebSessions(store.database).end(digest_of(session))


def cookie_name(settings: Settings, kind: str = "session") -> str:
    """A browser takes a `__Host-` cookie from this very host alone, and only over HTTPS."""
    return f"{'__Host-' if settings.is_https else ''}gatepost_{kind}"


def cookie(settings: Settings, value: str, kind: str = "session", seconds: int = LONGEST_SECONDS) -> Cookie:
    """An empty `value` removes it. It is `Lax`, so that a link to a request opens without signing in again."""
    return Cookie(
        cookie_name(settings, kind),
        value=value,
        max_age=seconds if value else 0,
        httponly=True,
        secure=settings.is_https,
        samesite="lax",
    )
