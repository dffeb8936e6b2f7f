"""Policies to start from, one to a file."""

from importlib.resources import files

from gatepost.model.errors import PolicyError


def write_starter(name: str, path: str) -> None:
    """To a new file. Raises `PolicyError` if there is a file or a link there already."""
    content = files(__name__).joinpath(f"{name}.toml").read_bytes()
    try:
        with open(path, "xb") as file:
            file.write(content)
    except FileExistsError:
        raise PolicyError(f"{path} exists, and is left as it is; name another file to compare them") from None
    except OSError as error:
        raise PolicyError(f"{path} cannot be written: {error.strerror}") from None
