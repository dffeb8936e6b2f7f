"""Someone who follows one page from top to bottom."""

import json
import os
import re
import sys
import tomllib
from collections import deque
from dataclasses import replace
from pathlib import Path

import yaml
from docs.commands import commands, parse
from docs.manual import blocks
from docs.output import compare
from docs.terminal import Terminal
from postgres_support import programs

from docs import not_run
from gatepost import Gate
from gatepost.cli import main
from gatepost.cli.app import app

from support import ROOT

_EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
_FILES = {"toml": "gatepost.toml", "cedar": "policy.cedar"}
_PARSERS = {"toml": tomllib.loads, "json": json.loads, "yaml": yaml.safe_load}


class Reader:
    """`names` are Python's globals. `means` has the real text for a page's placeholder, such as a host or an id."""

    def __init__(self, page, request):
        self.page, self.fixture, self.cleanup = page, request.getfixturevalue, request.addfinalizer
        self.folder, self.monkeypatch = self.fixture("tmp_path"), self.fixture("monkeypatch")
        self.unread, self.names, self.printed = deque(blocks(page)), {"__name__": "__main__"}, ""
        self.terminal = Terminal(self.folder, self.monkeypatch)
        self.means = {"8470": str(self.terminal.port), "0.0.0.0": "127.0.0.1"}
        self._move_in()

    def read(self, up_to=None):
        """Follow the blocks before that heading, or all that are left."""
        assert up_to is None or up_to in (block.heading for block in self.unread), f"no block under {up_to}"
        while self.unread and self.unread[0].heading != up_to:
            self.step()

    def step(self):
        """Follow the next block, and give it."""
        block = self.unread.popleft()
        try:
            self._follow(replace(block, text=self._real(block.text)))
        except Exception as error:
            error.add_note(f"in the block at {block.place}")
            raise
        return block

    def type(self, script):
        """Run commands that the page takes for granted."""
        return "".join(map(self.terminal.run, parse(script)))

    def close(self):
        self.terminal.stop_server()
        for value in self.names.values():
            if isinstance(value, Gate):
                value.close()

    def _move_in(self):
        home = self.folder / "home"
        (home / "app").mkdir(parents=True)
        (home / ".curlrc").write_text("fail-with-body\nsilent\nshow-error\n")
        for name in list(os.environ):
            if name.startswith(("XDG_", "CLAUDE_", "CODEX_", "GEMINI_", "GIT_", "GATEPOST_POLICY")):
                self.monkeypatch.delenv(name)
        path = [os.path.dirname(sys.executable), programs(), os.environ["PATH"], str(ROOT / ".tools/mcp/bin")]
        self.monkeypatch.setenv("PATH", os.pathsep.join(filter(None, path)))
        self.monkeypatch.setenv("HOME", str(home))
        self.monkeypatch.setenv("GATEPOST_LISTEN_PORT", str(self.terminal.port))
        self.monkeypatch.setenv("GATEPOST_HOOK_IDLE", "0")
        self.monkeypatch.chdir(home / "app")

    def _real(self, text):
        placeholders = "|".join(map(re.escape, sorted(self.means, key=len, reverse=True)))
        return re.sub(rf"(?<!\w)({placeholders})(?!\w)", lambda found: self.means[found[0]], text)

    def _follow(self, block):
        if block.language in ("sh", "console"):
            for command in commands(block):
                self._enter(command)
        elif block.language == "python" and not block.file:
            exec(compile(block.text, block.place, "exec"), self.names)
        elif block.language in ("python", *_FILES, *_PARSERS):
            self._save(block)
        else:
            listed = not_run.BLOCKS.keys() & {(self.page, block.heading), (self.page, "*")}
            assert listed, "Give it a language that is run, or list it in not_run.py."

    def _save(self, block):
        if block.language in _PARSERS:
            _PARSERS[block.language](block.text)
        if name := block.file or _FILES.get(block.language):
            path = Path(name)
            assert path.resolve().is_relative_to(self.folder.resolve())
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(block.text)
            if path.suffix == ".toml" and name != "pyproject.toml":
                assert main(["policy", "check", name]) == 0

    def _enter(self, command):
        if command.text.startswith(tuple(not_run.COMMANDS)):
            for arguments in command.gatepost_arguments():
                app.parse_args(arguments, exit_on_error=False, print_error=False)
            for extras in re.findall(r"(?:\.|gatepost)\[(.*?)\]", command.text):
                assert set(extras.split(",")) <= _EXTRAS.keys()
            return
        (real,) = parse(self._real(command.text))  # An id may have been learnt earlier in the block.
        printed = self.terminal.run(real)
        self.printed += printed
        if command.shown:
            self.means |= compare(self._real(command.shown), printed)
