"""Policies to start from, one to a file."""

import os
from importlib.resources import files

from gatepost.model.errors import PolicyError


def write_starter(name: str, path: str) -> None:
    """To a new file. Raises `PolicyError` if there is a file or a link there already."""
    content = files(__name__).joinpath(f"{name}.toml").read_bytes()
    try:
        if not os.path.lexists(folder := os.path.dirname(os.path.abspath(path))):
            os.makedirs(folder)
        with open(path, "xb") as file:
            file.write(content)
    except FileExistsError:
        raise PolicyError(f"{path} exists, and is left as it is; name another file to compare them") from None
    except OSError as error:
        raise PolicyError(f"{path} cannot be written: {error.strerror}") from None
