"""The command line's root, and the options that commands share."""

from typing import Annotated

from cyclopts import App, Parameter

PolicyOption = Annotated[str | None, Parameter(help="The policy file. Default: $GATEPOST_POLICY, or ./gatepost.toml.")]
BlockAtOption = Annotated[str | None, Parameter(help="The severity that stops: low, medium, high or critical.")]
RootOption = Annotated[str | None, Parameter(help="The project's folder. Turns on the check of imports.")]
JsonOption = Annotated[bool, Parameter(help="Print JSON.")]
ByOption = Annotated[str | None, Parameter(help="Your name, for the record. Default: the system's user.")]
WhyOption = Annotated[str, Parameter(help="Your reason, for the record.", allow_leading_hyphen=True)]


def version() -> str:
    from importlib import metadata

    return metadata.version("gatepost")


app = App(
    name="gatepost",
    help="A deterministic gate for the tool calls of AI agents.",
    version=version,
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
