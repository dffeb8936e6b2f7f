"""What the scenes share: the gate, agents whose calls are told as they happen, and the telling."""

import io
import os
from collections.abc import Callable, Mapping
from contextlib import closing, redirect_stdout
from typing import Any

from rich.console import Console
from rich.text import Text
from strands import Agent
from strands.hooks import AfterToolCallEvent
from strands.models import BedrockModel, Model

from gatepost.demo.model import ScriptedModel, Turn
from gatepost.demo.props import Props
from gatepost.gate import Gate
from gatepost.model.decision import Action, Finding
from gatepost.record.history import Line, history
from gatepost.record.recorder import Recorder

_WIDEST, _MARGIN, _VERDICT = 110, 3, 9
_STYLES = {"ran": "green", "ok": "green", "held": "yellow", "stopped": "red", "failed": "red"}


def read_record(gate: Gate) -> list[Line]:
    """A gate's record, oldest first, read from its folder as `gatepost log` reads it."""
    with closing(Recorder(gate.state_dir)) as recorder:
        return list(history(recorder))[::-1]


class Stage:
    """Prints only what it observes: a tool's body reports for itself that it ran, and the gate gives the reasons."""

    def __init__(
        self, folder: str, policy: Mapping[str, object], print_tree: Callable[[Recorder], object], *, live: bool
    ) -> None:
        self.folder = folder
        self.gate = Gate(policy=policy, state_dir=os.path.join(folder, "state"), url="", on_finding=self._hear)
        self.props = Props()
        self.live = live
        self._print_tree = print_tree
        self._console = Console(markup=False, highlight=False, emoji=False)
        self._console.width = min(self._console.width, _WIDEST)
        self._scenes = self._surprises = self._told = 0
        self._heard: list[Finding] = []
        self._stopped: list[str] = []

    def open(self) -> None:
        self._console.print("Gatepost demo", style="bold")
        models = "Those that delegate run on Bedrock" if self.live else "Models are scripted"
        self._console.print(f"Real Strands agents. {models}; tools only note that they ran.", style="dim")

    def close(self) -> int:
        """The exit status."""
        if self._surprises:
            self._console.print("\nSome calls did not go as the story says.", style="bold red")
            return 1
        self._console.print('\nTry a command of your own; it is only read:  gatepost check "git reset --hard"')
        return 0

    def scene(self, title: str, setting: str = "") -> None:
        self._scenes += 1
        self._console.print(f"\n{self._scenes}. {title}", style="bold")
        if setting:
            self._indented(Text(setting, "dim"))

    def agent(self, name: str, *turns: Turn, role: str = "", **options: Any) -> Agent:
        """One with a `role` can play it on a real model."""
        model: Model = BedrockModel() if self.live and role else ScriptedModel(*turns)
        agent = Agent(model, name=name, system_prompt=role or None, callback_handler=None, **options)
        agent.add_hook(self._tell, AfterToolCallEvent)
        return agent

    def expect(self, *, ran: list[str], stopped: list[str], by_any_model: bool = False) -> None:
        """The bodies that ran since the last time, and the reasons for the refusals.

        A real model may not take the bait. With `by_any_model`, it is then enough that no other body ran.
        """
        if self.live and by_any_model:
            self.confirm(set(self.props.ran) <= set(ran) and "internal_error" not in self._stopped)
        else:
            self.confirm((self.props.ran, self._stopped) == (ran, stopped))
        self.props.ran.clear()
        self._stopped.clear()
        self._told = 0

    def confirm(self, as_the_story_says: bool) -> None:
        self._surprises += not as_the_story_says

    def report(self, verdict: str, what: str, why: str = "") -> None:
        self._indented(Text.assemble((verdict.ljust(_VERDICT), f"bold {_STYLES[verdict]}"), what))
        if why:
            self._indented(Text(why, "dim"), _VERDICT)

    def report_refusal(self, what: str) -> None:
        """Tell why the gate has just stopped something, if it has."""
        if self._heard:
            finding = self._heard[0]
            self._heard.clear()
            self._stopped.append(finding.rule)
            verdict = "held" if finding.action is Action.REVIEW else "stopped"
            self.report(verdict, what, f"{finding.rule}: {finding.message}")

    def command(self, words: str) -> None:
        """What a person would type for what the scene does next."""
        self._indented(Text(f"$ gatepost {words}", "cyan"))

    def tree(self) -> None:
        self.command("tree")
        with redirect_stdout(io.StringIO()) as printed, closing(Recorder(self.gate.state_dir)) as recorder:
            self._print_tree(recorder)
        self._indented(Text.from_ansi(printed.getvalue().rstrip()), 2)

    def _hear(self, finding: Finding) -> None:
        if finding.action is not Action.ALLOW:
            self._heard.append(finding)

    def _tell(self, event: AfterToolCallEvent[Any]) -> None:
        use = event.tool_use
        call = f"{event.agent.name}: {use['name']}({', '.join(map(repr, use['input'].values()))})"
        if use["name"] in self.props.ran[self._told :]:
            self._told += 1
            self.report("ran", call)
        elif event.result["status"] == "error":
            self.report_refusal(call)

    def _indented(self, text: Text, more: int = 0) -> None:
        indent = _MARGIN + more
        for line in text.wrap(self._console, max(self._console.width - indent, 20)):
            line.rstrip()
            self._console.print(Text(" " * indent) + line)
