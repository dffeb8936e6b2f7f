"""Listening, and stopping cleanly."""

import errno
import os
import socket
from contextlib import closing

import uvicorn
from msgspec.structs import replace

from gatepost.model.errors import GatepostError
from gatepost.server.app import create_app
from gatepost.server.logs import log, log_to_stderr
from gatepost.server.settings import Settings

GRACE_SECONDS = 8
"""How long requests in flight get to finish. Container engines kill after ten."""

_KEEP_ALIVE_SECONDS = 75


def serve(settings: Settings) -> None:
    """Serve until SIGTERM or Ctrl-C. Port 0 is any free port."""
    with closing(listen(settings.host, settings.port)) as listener:
        settings = replace(settings, port=listener.getsockname()[1])
        server = create_server(settings)
        log_to_stderr()
        log.info("listening", extra={"fields": {"url": settings.url, "port": settings.port}})
        server.run([listener])


def listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else error.strerror
        advice = "choose another with --port" if error.errno in (errno.EADDRINUSE, errno.EACCES) else "check --host"
        raise GatepostError(f"cannot listen on port {port} of {host}: {cause}; {advice}") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def create_server(settings: Settings) -> uvicorn.Server:
    config = uvicorn.Config(
        create_app(settings),
        lifespan="on",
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
    return uvicorn.Server(config)
