"""What there is to run. A part is a module whose `rows(options, *arguments)` yields rows."""

from typing import NamedTuple


class Part(NamedTuple):
    name: str
    module: str
    arguments: tuple[str, ...] = ()
    runs_peers: bool = False
    in_second_environment: bool = False


class Section(NamedTuple):
    name: str
    caption: str
    parts: list[Part]
    optional: bool = False


def each(module, names, **how):
    return [Part(name, module, (name,), **how) for name in names.split()]


SECTIONS = [
    Section(
        "peers",
        "Faster is the peer's time over Gatepost's. The floor is the least work that the job needs.",
        [
            Part(name, f"peers.{name}", runs_peers=True)
            for name in ("inspection", "governance", "tokens", "verify", "names", "hook")
        ],
    ),
    Section(
        "matrix",
        "The median for one call. Peak is the resident memory of the processes that judge it, over both sizes.",
        [
            *each("matrix.doors", "library cli hook-process proxy-stdio remote http"),
            Part("verifying", "matrix.verifying"),
            *each("matrix.adapters", "functions strands langchain langgraph crewai"),
            *each("matrix.adapters", "openai_agents pydantic_ai adk", in_second_environment=True),
        ],
    ),
    Section(
        "server",
        "One replica under load. A time is one second over the rate.",
        each("server", "sqlite postgres"),
    ),
    Section("proxy", "What the proxy adds to a call.", [Part("relay", "proxy")], optional=True),
    Section("vetting", "Vetting as the advisory index grows.", [Part("index", "vetting")], optional=True),
    Section(
        "memory",
        "Resident memory over many calls that are all different.",
        each("memory", "million adapter-calls proxy-calls hook-calls remote-calls http-calls"),
        optional=True,
    ),
    Section("growth", "Large and awkward input, in CPU time.", [Part("shapes", "growth")], optional=True),
    Section(
        "pages",
        "Console pages and API reads on a long record.",
        [Part(f"pages-{store}", "pages", (store,)) for store in ("sqlite", "postgres")],
        optional=True,
    ),
]
