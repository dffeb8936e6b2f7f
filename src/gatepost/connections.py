"""HTTP connections, through the proxy that the environment names."""

import os
import sys
import time
from functools import cache
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

if TYPE_CHECKING:
    from urllib3 import BaseHTTPResponse, PoolManager

CONNECTIONS = 16
LOOPBACK = ("localhost", "127.0.0.1", "::1")

_CHUNK_BYTES = 256 * 1024


def proxy_for(url: str) -> str | None:
    parts = urlsplit(url)
    # The import takes longer than a request. Only macOS has proxies that no variable names.
    may_have_one = sys.platform == "darwin" or any(name.lower().endswith("_proxy") for name in os.environ)
    if parts.hostname in LOOPBACK or not may_have_one:
        return None
    from urllib.request import getproxies, proxy_bypass

    if proxy_bypass(parts.netloc.rpartition("@")[2]):
        return None
    proxies = getproxies()
    proxy = proxies.get(parts.scheme) or proxies.get("all")
    return f"http://{proxy}" if proxy and "://" not in proxy else proxy


def pool_through(proxy: str | None) -> "PoolManager":
    return _pool(proxy, os.getpid())


def whole_body(response: "BaseHTTPResponse", deadline: float, most: int) -> bytes:
    """A piece at a time, so that a reply that trickles cannot outlast the deadline. Raises urllib3's errors."""
    content = bytearray()
    while response.length_remaining != 0 and (chunk := response.read1(_CHUNK_BYTES)):
        content += chunk
        if len(content) > most or time.monotonic() > deadline:
            from urllib3.exceptions import HTTPError, TimeoutError

            raise HTTPError(f"over {most:,} bytes") if len(content) > most else TimeoutError("it came too slowly")
    return bytes(content)


@cache
def _pool(proxy: str | None, process: int) -> "PoolManager":
    """`process` keeps a forked child off its parent's connections."""
    import urllib3

    from gatepost.punctual import POOLS

    if proxy is None:
        manager = urllib3.PoolManager(maxsize=CONNECTIONS)
    else:
        login = urllib3.util.parse_url(proxy).auth
        headers = urllib3.make_headers(proxy_basic_auth=login and unquote(login))
        manager = urllib3.ProxyManager(proxy, proxy_headers=headers, maxsize=CONNECTIONS)
    manager.pool_classes_by_scheme = POOLS
    return manager
