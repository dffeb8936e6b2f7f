"""`gatepost demo`."""

from gatepost.cli.root import app
from gatepost.model.errors import GatepostError
from gatepost.model.extras import needs


@app.command
def demo(*, serve: bool = False, port: int | None = None) -> int:
    """Guard a real agent, driven by a scripted model. Needs no API key.

    With RUN_LIVE=1, the agents that delegate run on Amazon Bedrock instead, with your AWS credentials.

    Parameters
    ----------
    serve
        Open the console instead, on loopback, with sample data that is removed afterwards.
    port
        The port for --serve. Default: any free one.
    """
    if serve:
        with needs("server", "The console"):
            from gatepost.demo import console
        console.serve(port or 0)
        return 0
    if port is not None:
        raise GatepostError("--port is for --serve")
    from gatepost.cli.tree import print_tree
    from gatepost.demo import run

    return run(print_tree)
