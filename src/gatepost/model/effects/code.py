"""Properties of source text, which count whether it runs or is only saved."""

from typing import Literal

from gatepost.model.effects.base import Effect


class Secret(Effect):
    """A credential stands in the text. The value itself is never kept."""

    provider: str

    target_field = "provider"

    def __str__(self) -> str:
        return f"holds a secret ({self.provider})"


Hazard = Literal["shell", "code", "objects", "yaml", "tls", "hash", "temp_file"]
"""What makes a call unsafe: it runs a shell, runs code, rebuilds objects, loads any YAML tag, skips certificate
checks, uses a broken hash, or names a temporary file before creating it."""


class UnsafeCall(Effect):
    """The code calls something that is easy to abuse. `harmless` when all its input is known and does no damage."""

    call: str
    hazard: Hazard
    harmless: bool = False

    target_field = "call"

    def __str__(self) -> str:
        return f"calls {self.call}{' on fixed input' if self.harmless else ''}"


class InvalidPython(Effect):
    """A Python file does not parse. The span says where, so that the effect is the same wherever it moves."""

    problem: str

    def __str__(self) -> str:
        return f"is not valid Python: {self.problem}"


class UndefinedName(Effect):
    """A name is used that nothing in the file binds."""

    name: str

    target_field = "name"

    def __str__(self) -> str:
        return f"uses the undefined name {self.name}"


class UndeclaredImport(Effect):
    """A module is imported that is not in the standard library, in the project, or among its dependencies."""

    module: str

    target_field = "module"

    def __str__(self) -> str:
        return f"imports {self.module}, which the project does not declare"
