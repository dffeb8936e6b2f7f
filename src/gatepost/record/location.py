"""Which store an operator means. A `Gate` does not ask here: it always has its state folder."""

import os
from contextlib import closing, suppress

from gatepost.model.errors import StoreError
from gatepost.record.recorder import Recorder
from gatepost.store import frozen, postgres
from gatepost.store.folder import DATABASE, KEY, state_folder


def database_url() -> str | None:
    return os.environ.get("GATEPOST_DATABASE_URL", "").strip() or None


def operators_recorder(state_dir: str | os.PathLike[str] | None = None) -> Recorder:
    if state_dir is None:
        recorder = Recorder(state_folder(), database_url())
    else:
        recorder = Recorder(os.path.abspath(os.path.expanduser(state_dir)))
    if not recorder.database_url and not what_is_missing(recorder):
        _warn_if_moved(recorder)
    return recorder


def _warn_if_moved(recorder: Recorder) -> None:
    target = ""
    with suppress(StoreError), recorder.reading() as store:
        target = frozen.moved_to(store.database)
    if target:
        import logging

        logging.getLogger("gatepost").warning("gatepost: %s", frozen.notice(target))


def place(recorder: Recorder) -> str:
    """How messages refer to a store."""
    return postgres.name_of(recorder.database_url) if recorder.database_url else recorder.folder


def what_is_missing(recorder: Recorder) -> str:
    """Why there is no record there, if there is none. Looking creates nothing."""
    if recorder.database_url:
        with closing(postgres.connect(recorder.database_url)) as database:
            is_used = database.has_table("key_ring") and database.query("SELECT 1 FROM key_ring")
        return "" if is_used else "no server has used it"
    for name in (DATABASE, KEY):
        try:
            os.stat(os.path.join(recorder.folder, name))
        except OSError as error:
            return f"{name}: {error.strerror}"
    return ""
