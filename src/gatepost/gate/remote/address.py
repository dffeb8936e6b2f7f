"""Which server to use, if any."""

import os
from typing import NamedTuple

from gatepost.model.errors import PolicyError

URL, API_KEY = "GATEPOST_URL", "GATEPOST_API_KEY"


class Address(NamedTuple):
    url: str
    api_key: str

    def __repr__(self) -> str:
        return f"<Address {self.url}>"


def server_from_environment(url: str | None = None, api_key: str | None = None) -> Address | None:
    """The arguments win, and an empty `url` means no server. Raises `PolicyError`, which repeats no secret."""
    if not isinstance(url, str | None) or not isinstance(api_key, str | None):
        raise PolicyError("url and api_key: expected text")
    if not (chosen := (os.environ.get(URL, "") if url is None else url).strip()):
        if api_key:
            raise PolicyError(f"api_key needs a server: give url, or set {URL}")
        return None
    from urllib.parse import urlsplit

    try:
        parts = urlsplit(chosen)
        is_plain = parts.hostname and parts.port != 0 and not (parts.username or parts.query or parts.fragment)
    except ValueError:
        is_plain = False
    if not is_plain or parts.scheme not in ("http", "https"):
        raise PolicyError(f"{URL if url is None else 'url'}: expected an address such as https://gate.internal")
    key = (os.environ.get(API_KEY, "") if api_key is None else api_key).strip()
    if not key or not key.isascii() or not key.isprintable():
        raise PolicyError(f"a server needs a key from `gatepost keys create`: give api_key, or set {API_KEY}")
    return Address(parts.geturl().rstrip("/"), key)
