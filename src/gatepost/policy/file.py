"""Reading `gatepost.toml` into its types."""

import tomllib
from pathlib import Path
from typing import Any

from gatepost.model.errors import PolicyError
from gatepost.model.text import decoded
from gatepost.model.typed import typed
from gatepost.policy.schema import PolicyFile


def read_file(path: str) -> PolicyFile:
    try:
        return typed(parse(Path(path).read_bytes()), PolicyFile)
    except OSError as error:
        raise PolicyError(f"cannot be read: {error.strerror}") from None


def parse(content: bytes) -> dict[str, Any]:
    try:
        return tomllib.loads(decoded(content))
    except UnicodeDecodeError as error:
        raise PolicyError(f"is not UTF-8 (byte {error.start}); save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise PolicyError(f"is not valid TOML: {error}") from None
