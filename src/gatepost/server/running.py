"""Listening, and stopping cleanly."""

import errno
import os
import signal
import socket
import threading
import warnings
from contextlib import closing
from types import FrameType
from typing import cast

import uvicorn
from litestar import Litestar
from msgspec.structs import replace

from gatepost.model.errors import GatepostError
from gatepost.server.app import create_app
from gatepost.server.logs import log, log_to_stderr
from gatepost.server.settings import Settings, is_loopback

GRACE_SECONDS = 5
"""How long requests in flight get to finish."""

LAST_SECONDS = 9
"""How long stopping takes at most, even if the store hangs. Container engines kill after ten."""

_KEEP_ALIVE_SECONDS = 75


class Server(uvicorn.Server):
    """It enters the application's lifespan itself, so that a failure to start reaches the caller as it is."""

    async def serve(self, sockets: list[socket.socket] | None = None) -> None:
        async with cast(Litestar, self.config.app).lifespan():
            await super().serve(sockets)


class _Process(Server):
    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        if not self.should_exit:
            deadline = threading.Timer(LAST_SECONDS, _give_up)
            deadline.daemon = True
            deadline.start()
        super().handle_exit(sig, frame)


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C. Port 0 is any free port."""
    with closing(listen(settings.host, settings.port)) as listener:
        settings = replace(settings, port=listener.getsockname()[1])
        # The log is JSON. On Python 3.14, Litestar warns about a Pydantic that it only happens to find.
        with warnings.catch_warnings(action="ignore"):
            server = _Process(_config(settings))
        stop_on_signals(server)
        log_to_stderr()
        log.info("listening", extra={"fields": {"url": settings.url, "port": settings.port}})
        if not settings.is_https and not is_loopback(settings.host):
            advice = "keys and passwords cross the network unencrypted; give --tls-cert, or a proxy's --public-url"
            log.warning("no_tls", extra={"fields": {"message": advice}})
        server.run([listener])
        log.info("stopped")


def stop_on_signals(server: Server) -> None:
    for each in (signal.SIGTERM, signal.SIGINT):
        signal.signal(each, server.handle_exit)  # Uvicorn raises it again when it is done, and this absorbs that.


def create_server(settings: Settings) -> Server:
    """For a caller that runs it in a thread, and stops it with `should_exit`."""
    return Server(_config(settings))


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        advice = "choose another with --port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "check --host"
        raise GatepostError(f"cannot listen on port {port} of {host}: {cause}; {advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _config(settings: Settings) -> uvicorn.Config:
    config = uvicorn.Config(
        create_app(settings),
        lifespan="off",
        interface="asgi3",
        ws="none",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=bool(settings.trusted_proxies),
        forwarded_allow_ips=list(settings.trusted_proxies),
        ssl_certfile=settings.tls_cert,
        ssl_keyfile=settings.tls_key,
        timeout_keep_alive=_KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    try:
        config.load()
    except OSError as error:
        files = f"{settings.tls_cert} and {settings.tls_key}"
        raise GatepostError(f"cannot use {files} as a PEM certificate and its key: {error.strerror}") from error
    return config


def _give_up() -> None:
    """Nothing that was acknowledged is lost: it is committed, and the next seal covers it."""
    log.error("stopped_unfinished")
    os._exit(1)
