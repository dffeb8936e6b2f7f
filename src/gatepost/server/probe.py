"""A container's health check: `python -m gatepost.server.probe` exits with 0 if the replica beside it is ready."""

import os
import ssl
import sys
from http.client import HTTPConnection, HTTPSConnection

_PATIENCE_SECONDS = 4


def is_ready() -> bool:
    port = int(os.environ["GATEPOST_LISTEN_PORT"])
    if os.environ.get("GATEPOST_TLS_CERT"):
        # The certificate is for the public name, and nothing secret is sent.
        unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
        connection: HTTPConnection = HTTPSConnection("127.0.0.1", port, timeout=_PATIENCE_SECONDS, context=unchecked)
    else:
        connection = HTTPConnection("127.0.0.1", port, timeout=_PATIENCE_SECONDS)
    try:
        connection.request("GET", "/readyz")
        return connection.getresponse().status == 200
    except OSError:
        return False
    finally:
        connection.close()


if __name__ == "__main__":
    sys.exit(0 if is_ready() else 1)
