"""`gatepost store move`."""

from gatepost.cli.output import say, say_json
from gatepost.record.moving import move
from gatepost.store.folder import state_folder


def move_store(url: str, json: bool) -> int:
    folder = state_folder()
    moved = move(folder, url)
    entries = moved.verified.sealed + moved.verified.unsealed if moved.verified else 0
    if json:
        changed = moved.verified is not None
        say_json({"database": moved.target, "changed": changed, "entries": entries, "delivered": moved.delivered})
        return 0
    if moved.verified:
        say(("Moved ", "bold green"), f"the store to {moved.target}. The record verifies there, under its old key.")
        say(f"The store in {folder} now refuses every write.")
        say("Set GATEPOST_DATABASE_URL for the server and for commands, and GATEPOST_URL for agents.")
    else:
        say(f"The store has moved to {moved.target} already.")
    say(f"Entries copied: {entries:,}. Waiting entries delivered: {moved.delivered:,}.")
    return 0
