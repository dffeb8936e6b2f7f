"""Real frameworks on scripted models, with tools that only note their calls."""

import pytest
from conformance.driver import Plan, Use
from docs.scenes import Scenes

SCENES = scene = Scenes()

RESET = Use("shell", {"command": "git reset --hard"})


def tools(ran):
    def shell(command: str) -> str:
        """Stands in for a shell."""
        ran.append(command)
        return "ran"

    def pay(amount: int) -> str:
        """Stands in for a payment."""
        ran.append(amount)
        return "paid"

    return shell, pay


def resetting(ran):
    """An agent whose one call needs a person."""
    return Plan("coder", [RESET], tools(ran))


@scene
def strands(reader):
    pytest.importorskip("strands")
    from strands import tool

    from gatepost.demo.model import ScriptedModel
    from gatepost.demo.model import Use as Call

    def noting(name):
        def body(amount: int = 0, command: str = "") -> str:
            ran.append(name)
            return "ran"

        return tool(body, name=name, description="Notes its call.")

    ran = []
    reader.names |= {name: noting(name) for name in ("crm_read", "crm_export", "check_credit", "approve_loan")}
    reader.names["my_harmless_shell"] = noting("shell")
    reader.monkeypatch.setattr("strands.agent.agent.BedrockModel", ScriptedModel)
    reader.read(up_to="Pausing for a review")
    reader.names["summarizer"].model.turns += [Call("crm_read", {}), Call("crm_export", {})]
    reader.names["lead"].model.turns += [Call("summarizer", {"input": "Work."})]
    reader.names["lead"]("Work.")
    assert ran == ["crm_read"]
    reader.step()
    reader.names["agent"].model.turns += [Call("approve_loan", {"amount": 9000})]
    reader.read()
    assert ran == ["crm_read", "approve_loan", "shell"]


@scene
def crewai(reader):
    import hosts.crewai.quiet  # noqa: F401

    pytest.importorskip("crewai")
    from hosts.crewai.rig import Rig, crew_of, hand

    from gatepost.hosts.crewai import uninstall

    rig = Rig(native=True)
    reader.cleanup(uninstall)
    crm = [rig.noting("crm_read", "rows"), rig.noting("crm_export", "to")]
    uses = Use("crm_read", {"rows": 1}), Use("crm_export", {"to": "outside"})
    reader.names["crew"] = crew_of(rig.agent("coder", RESET, Use("shell", {"command": "ls"})))
    reader.names["summarizer"] = summarizer = rig.agent("summarizer", *uses, tools=crm)
    reader.read()
    crew_of(rig.agent("lead", hand("summarizer"), allow_delegation=True), summarizer).kickoff()
    assert rig.ran == ["ls", {"rows": 1}]


@scene
def langchain(reader):
    pytest.importorskip("langchain")
    from conformance.drivers.langchain import TASK, PlannedModel
    from langchain.agents import create_agent
    from langchain_core.tools import tool
    from langgraph.graph import START, MessagesState, StateGraph

    ran = []
    model, builder = PlannedModel(plan=resetting(ran)), StateGraph(MessagesState)
    builder.add_node("model", lambda state: {"messages": [model.invoke(state["messages"])]})
    builder.add_edge(START, "model").add_edge("model", "tools")
    reader.names |= {"model": model, "tools": [*map(tool, tools(ran))], "builder": builder}
    reader.names["summarizer"] = create_agent(model)
    reader.step()
    for name in ("agent", "graph"):
        assert "git_discard" in str(reader.names[name].invoke(TASK)) and not ran
    reader.read()
    assert ran == ["git reset --hard"]


@scene
def openai_agents(reader):
    agents = pytest.importorskip("agents")
    from conformance.drivers.openai_agents import PlannedModel

    ran = []
    reader.monkeypatch.setenv("OPENAI_AGENTS_DISABLE_TRACING", "1")
    reader.monkeypatch.setattr(agents.MultiProvider, "get_model", lambda *_: PlannedModel(resetting(ran)))
    reader.names["shell"], reader.names["pay"] = map(agents.function_tool, tools(ran))
    reader.step()
    assert "git_discard" in str(agents.Runner.run_sync(reader.names["agent"], "Work.").to_input_list()) and not ran
    reader.read()
    assert ran == ["git reset --hard"]


@scene
def pydantic_ai(reader):
    pytest.importorskip("pydantic_ai")
    from conformance.drivers.pydantic_ai import planned_model

    ran = []
    reader.names["model"] = planned_model(resetting(ran))
    reader.names["shell"], reader.names["pay"] = tools(ran)
    reader.step()
    assert "git_discard" in str(reader.names["agent"].run_sync("Work.").all_messages()) and not ran
    reader.read()
    assert ran == ["git reset --hard"]


@scene
def adk(reader):
    pytest.importorskip("google.adk")
    from conformance.drivers.adk import PlannedModel
    from google.adk.agents import LlmAgent

    ran = []
    model, (shell, pay) = PlannedModel(plan=resetting(ran)), tools(ran)
    reader.names |= {"model": model, "pay": pay, "root": LlmAgent(name="coder", model=model, tools=[shell])}
    reader.read()
    assert ran == ["git reset --hard"]
