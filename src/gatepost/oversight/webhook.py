"""Announcing requests: a Slack message that is also a Standard Webhooks event. Only ids, names and codes leave."""

import hmac
import logging
import os
import threading
import time
from base64 import b64decode, b64encode
from collections import deque
from datetime import UTC, datetime
from html import escape
from urllib.parse import urlsplit

from msgspec import json

from gatepost.connections import pool_through, proxy_for
from gatepost.model.durations import SECOND
from gatepost.model.errors import PolicyError
from gatepost.oversight.requests import Request, WebhookTable
from gatepost.record.arguments import agent_label
from gatepost.record.key import Key

TIMEOUT_SECONDS = 15.0
PAUSES_SECONDS = (0.5, 2.0, 15.0, 60.0)
"""Before each retry, unless the receiver names a pause. The last is also the longest that it may name."""
EXIT_SECONDS = 4.0
"""How long a process that has ended waits for what is still being sent."""
MAX_WAITING = 1000

_SHORTEST_SECRET = 24
_MOST_CODES = 20
_SENDER = "gatepost-webhook"
_log = logging.getLogger("gatepost")


class Webhook:
    """Raises `PolicyError` unless both variables are fit to use. No message repeats what they hold."""

    def __init__(self, table: WebhookTable) -> None:
        self._url, self._secret = _url(table.url_env), _secret(table.secret_env)
        self._outboxes: dict[int, _Outbox] = {}

    def announce(self, key: Key, request: Request) -> None:
        """Returns at once, and never raises."""
        try:
            # A forked child has no part in its parent's thread, lock or messages.
            outbox = self._outboxes.get(pid := os.getpid())
            outbox = outbox or self._outboxes.setdefault(pid, _Outbox(self._url, self._secret))
            outbox.put(request.id, _message(key, request))
        except Exception as error:
            _warn(request.id, type(error).__name__)


class _Outbox:
    """One thread sends, in order, for as long as anything waits."""

    def __init__(self, url: str, secret: bytes) -> None:
        self._http = pool_through(proxy_for(url))
        self._url, self._secret = url, secret
        self._waiting: deque[tuple[str, bytes]] = deque()
        self._lock = threading.Lock()
        for name in ("connection", "connectionpool", "poolmanager", "response"):
            logging.getLogger(f"urllib3.{name}").addFilter(_is_not_ours)

    def put(self, request_id: str, body: bytes) -> None:
        with self._lock:
            if len(self._waiting) >= MAX_WAITING:
                return _warn(request_id, f"{MAX_WAITING} others are waiting")
            if not self._waiting:
                sender = threading.Thread(target=self._send_all, name=_SENDER, daemon=True)
                sender.start()
                threading.Thread(target=self._hold_exit, args=(sender,), name=f"{_SENDER}-exit", daemon=False).start()
            self._waiting.append((request_id, body))
        return None

    def _hold_exit(self, sender: threading.Thread) -> None:
        """Python waits for this thread, also in a `multiprocessing` child, which runs nothing from `atexit`."""
        while sender.is_alive() and threading.main_thread().is_alive():
            sender.join(0.1)
        sender.join(EXIT_SECONDS)
        if sender.is_alive():
            _warn(", ".join(request_id for request_id, _ in list(self._waiting)), "the process is ending")

    def _send_all(self) -> None:
        with self._lock:
            message = self._waiting[0] if self._waiting else None
        while message:
            if problem := self._send(*message):
                _warn(message[0], problem)
            with self._lock:
                self._waiting.popleft()
                message = self._waiting[0] if self._waiting else None

    def _send(self, request_id: str, body: bytes) -> str:
        """What went wrong, if anything. The text of an error would hold the address."""
        for pause in (*PAUSES_SECONDS, 0.0):
            try:
                status, asked = self._post(f"msg_{request_id}", body)
            except Exception as error:
                problem = type(error).__name__
            else:
                problem = "" if 200 <= status < 300 else f"it answered {status}"
                if status < 500 and status not in (408, 429):
                    break
                if pause and asked.isdecimal():
                    pause = min(float(asked), PAUSES_SECONDS[-1])
            time.sleep(pause)
        return problem

    def _post(self, message_id: str, body: bytes) -> tuple[int, str]:
        sent = str(int(time.time()))
        signature = hmac.digest(self._secret, f"{message_id}.{sent}.".encode() + body, "sha256")
        headers = {
            "Content-Type": "application/json",
            "webhook-id": message_id,
            "webhook-timestamp": sent,
            "webhook-signature": f"v1,{b64encode(signature).decode()}",
        }
        response = self._http.request(
            "POST",
            self._url,
            body=body,
            headers=headers,
            timeout=TIMEOUT_SECONDS,
            retries=False,
            redirect=False,
            preload_content=False,
        )
        response.close()
        return response.status, response.headers.get("Retry-After", "")


def _message(key: Key, request: Request) -> bytes:
    agent, codes = agent_label(key, request.agent), request.reason_codes[:_MOST_CODES]
    if request.sampled:
        news = f"ran {request.tool}, and the call was sampled for a later look"
    else:
        people = "a person" if request.approvals_needed == 1 else f"{request.approvals_needed} people"
        news = f"waits for {people} to approve {request.tool} ({', '.join(codes)})"
    # Slack gives a meaning to &, < and > alone. As plain text, a name that the model chose becomes no link either.
    text = escape(f"{agent or 'An agent'} {news}.\nTo see it: gatepost reviews {request.id}", quote=False)
    return json.encode(
        {
            "text": text,
            "blocks": [{"type": "section", "text": {"type": "plain_text", "text": text, "emoji": False}}],
            "unfurl_links": False,
            "unfurl_media": False,
            "type": "review.opened",
            "timestamp": datetime.fromtimestamp(request.opened / SECOND, UTC),
            "data": {
                "id": request.id,
                "agent": agent,
                "tool": request.tool,
                "case": request.case,
                "reason_codes": codes,
                "sampled": request.sampled,
                "approvals_needed": request.approvals_needed,
                "expires": datetime.fromtimestamp(request.expires / SECOND, UTC),
            },
        }
    )


def _variable(key: str, name: str) -> str:
    if not name.isidentifier() or name.startswith("whsec_"):
        raise PolicyError(f"reviews.webhook.{key}: give the name of an environment variable, not its value")
    if value := os.environ.get(name, "").strip():
        return value
    raise PolicyError(f"reviews.webhook.{key}: ${name} is not set, so no request could be announced")


def _url(name: str) -> str:
    url = _variable("url_env", name)
    try:
        parts = urlsplit(url)
        if parts.scheme in ("https", "http") and parts.hostname and parts.port != 0 and parts.username is None:
            return url
    except ValueError:
        pass
    raise PolicyError(f"reviews.webhook.url_env: ${name} must hold an https or http address, with no user in it")


def _secret(name: str) -> bytes:
    try:
        secret = b64decode(_variable("secret_env", name).removeprefix("whsec_"), validate=True)
    except ValueError:
        secret = b""
    if len(secret) < _SHORTEST_SECRET:
        raise PolicyError(
            f"reviews.webhook.secret_env: ${name} must hold {_SHORTEST_SECRET} or more random bytes in base64, "
            'as from: echo "whsec_$(openssl rand -base64 32)"'
        )
    return secret


def _is_not_ours(record: logging.LogRecord) -> bool:
    """urllib3 logs each address, and a Slack address is a credential."""
    return threading.current_thread().name != _SENDER


def _warn(request_id: str, problem: str) -> None:
    _log.warning("gatepost: the webhook was not told of request %s: %s", request_id, problem)
