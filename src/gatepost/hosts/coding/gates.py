"""The gates that a process keeps between calls, each for as long as what it was made from stays the same."""

import os
from collections.abc import Iterable
from typing import NamedTuple

from gatepost.gate import Gate
from gatepost.gate.remote.address import server_from_environment
from gatepost.policy import Policy
from gatepost.policy.trust import Sources, find_sources, layered, project_policy_path
from gatepost.store.folder import KEY, state_folder

_MOST_GATES = 8


class Post(NamedTuple):
    gate: Gate
    notice: str
    """What the person should know of the project's policy."""
    made_from: object


class Gates:
    def __init__(self) -> None:
        self._posts: dict[tuple[Sources, str, str, object], Post] = {}

    def for_call(self, project: str, cwd: str) -> Post:
        """Raises `PolicyError` and `StoreError`."""
        state, path = state_folder(), project_policy_path(project)
        if is_visiting := path is None and cwd != project:
            path = project_policy_path(cwd)
        sources = find_sources(path, state)
        if is_visiting:
            # The agent chooses where a call runs, so it must gain nothing by going where the policy is looser.
            sources = sources._replace(pin=b"")
        server = server_from_environment()
        key = sources, state, os.path.expanduser("~"), server and (server, project)
        post = self._posts.pop(key, None)
        if post and post.made_from != _surroundings(post.gate.policy, state):
            post.gate.close()
            post = None
        self._posts[key] = post = post or _open(sources, state, project)
        if len(self._posts) > _MOST_GATES:
            self._posts.pop(next(iter(self._posts))).gate.close()
        return post._replace(notice="") if is_visiting else post

    def close(self) -> None:
        for post in self._posts.values():
            post.gate.close()


def _open(sources: Sources, state: str, project: str) -> Post:
    policy, _, ignored = layered(sources)
    policy.workplace = project
    gate = Gate(policy=policy, state_dir=state)
    gate.pipeline.writes.spans_processes = True
    _ = gate.recorder.key  # It is made on first use, which must not look like a change.
    return Post(gate, untrusted_notice(sources, ignored), _surroundings(policy, state))


def untrusted_notice(sources: Sources, ignored: Iterable[str]) -> str:
    if not sources.project or not ignored:
        return ""
    standing = "has changed since you trusted it" if sources.pin else "is not trusted"
    return (
        f"{sources.project.path} {standing}, so it can only make Gatepost stricter. Ignored: {', '.join(ignored)}. "
        "If you have read it and agree, run `gatepost trust` in its folder."
    )


def _surroundings(policy: Policy, state: str) -> object:
    webhook = policy.settings.reviews.webhook
    variables = [os.environ.get(name) for name in (webhook.url_env, webhook.secret_env)] if webhook else []
    return stamps((*policy.files, os.path.join(state, KEY))), variables


def stamps(paths: Iterable[str]) -> list[tuple[int, int, int] | None]:
    """Something for each file that differs once it has changed."""
    return [_stamp(path) for path in paths]


def _stamp(path: str) -> tuple[int, int, int] | None:
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_size, status.st_mtime_ns
