"""`gatepost demo --serve`: the console, on a throw-away store of sample data."""

import os
import secrets
import signal
import sys
import threading
import webbrowser
from contextlib import closing, suppress
from tempfile import TemporaryDirectory

from gatepost.demo.console.samples import ADMIN, fill
from gatepost.server.running import create_server, listen, stop_on_signals
from gatepost.server.settings import Settings


def serve(port: int) -> None:
    """Until Ctrl-C. Port 0 is any free one."""
    # By default it would leave the folder behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with (
        suppress(KeyboardInterrupt),
        closing(listen("127.0.0.1", port)) as listener,
        TemporaryDirectory(prefix="gatepost-demo-") as folder,
    ):
        settings, password = Settings(state_dir=folder, port=listener.getsockname()[1]), secrets.token_hex(10)
        fill(folder, password)
        server = create_server(settings)
        stop_on_signals(server)
        print(f"The Gatepost console, with sample data:\n\n  Address   {settings.url}")
        print(f"  Name      {ADMIN}\n  Password  {password}\n\nCtrl-C stops it, and removes the data.", flush=True)
        if _has_desktop():
            threading.Thread(target=webbrowser.open, args=(settings.url,), daemon=True).start()
        server.run([listener])


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.stdout.isatty() and (sys.platform == "darwin" or bool({"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)))
