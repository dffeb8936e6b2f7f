"""Connections on which a reply's headers must all arrive within the timeout. urllib3 bounds only each silence."""

import time
from http.client import HTTPResponse
from socket import socket
from typing import Any

from urllib3 import HTTPConnectionPool, HTTPSConnectionPool
from urllib3.connection import HTTPConnection, HTTPSConnection


class _Response(HTTPResponse):
    def __init__(self, sock: socket, *arguments: Any, **options: Any) -> None:
        super().__init__(sock, *arguments, **options)
        self._patience = sock.gettimeout()

    def begin(self) -> None:
        if self._patience is None:
            return super().begin()
        raw: Any = self.fp.raw
        deadline, read = time.monotonic() + self._patience, raw.readinto

        def read_in_time(buffer: memoryview) -> object:
            if time.monotonic() > deadline:
                raise TimeoutError
            return read(buffer)

        raw.readinto = read_in_time
        try:
            return super().begin()
        finally:
            del raw.readinto


class _Connection(HTTPConnection):
    response_class = _Response


class _SecureConnection(HTTPSConnection):
    response_class = _Response


class _Pool(HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


POOLS = {"http": _Pool, "https": _SecurePool}
