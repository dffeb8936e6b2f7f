"""A terminal in the scratch project. It shares its variables and its folder with the page's Python."""

import os
import re
import signal
import socket
import subprocess

from server_support import PASSWORD, wait_until

_SERVES = re.compile(r"gatepost (serve|demo --serve|proxy .*--port)")
_GIVES_A_VERDICT = re.compile(r"gatepost (check|scan|vet|policy check)\b")
_PATIENCE_SECONDS = 120
_SCRIPT = """set -a -o pipefail; umask {umask}
{command}
set -- $?; umask > "$0.umask"; env -0 > "$0.env"; exit $1"""


class Terminal:
    def __init__(self, folder, monkeypatch):
        self._state, self._monkeypatch = folder / "terminal", monkeypatch
        self._umask, self._server = "022", None
        with socket.socket() as free:
            free.bind(("127.0.0.1", 0))
            self.port = free.getsockname()[1]

    def run(self, command):
        """Give what it prints. A server is left running, in place of the one before."""
        assert not command.objection(), f"{command.objection()}. Change it, or list it in not_run.py: {command.text}"
        if _SERVES.search(command.text):
            return self._serve(command.text)
        ran = subprocess.run(
            ["bash", "-c", _SCRIPT.format(umask=self._umask, command=command.text), self._state],
            input=f"{PASSWORD}\n" if "gatepost users" in command.text else "",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=_PATIENCE_SECONDS,
        )
        assert ran.returncode in ((0, 1) if _GIVES_A_VERDICT.search(command.text) else (0,)), (command.text, ran.stdout)
        self._carry_on()
        return ran.stdout

    def stop_server(self):
        if self._server:
            server, self._server = self._server, None
            os.killpg(server.pid, signal.SIGTERM)
            server.wait(_PATIENCE_SECONDS)
            wait_until(lambda: not self._is_listening())

    def _serve(self, text):
        self.stop_server()
        log = self._state.with_suffix(".log")
        if "demo --serve" in text and "--port" not in text:
            text += f" --port {self.port}"
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            server = subprocess.Popen(["bash", "-c", text], start_new_session=True, **streams)
        self._server = server
        wait_until(lambda: server.poll() is not None or self._is_listening())
        if server.poll() is not None:
            self._server = None
            raise AssertionError((text, log.read_text()))
        return log.read_text()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self.port)) == 0

    def _carry_on(self):
        self._umask = self._state.with_suffix(".umask").read_text().strip()
        variables = dict(each.split("=", 1) for each in self._state.with_suffix(".env").read_text().split("\0")[:-1])
        for name in variables.keys() - {"_", "SHLVL"}:
            if os.environ.get(name) != variables[name]:
                self._monkeypatch.setenv(name, variables[name])
        self._monkeypatch.chdir(variables["PWD"])
