"""`gatepost completion`."""

from typing import Literal

from gatepost.cli.root import app


@app.command
def completion(shell: Literal["bash", "zsh", "fish"], /) -> int:
    """Print the script that completes commands and options in a shell.

    Parameters
    ----------
    shell
        The shell.
    """
    print(app.generate_completion(shell=shell))
    return 0
