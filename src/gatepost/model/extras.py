"""Saying which extra a feature needs, and how to install it."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager

from gatepost.model.errors import ExtraMissing


@contextmanager
def needs(extra: str, feature: str) -> Iterator[None]:
    """Around the imports of what `extra` installs. Raises `ExtraMissing`."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ExtraMissing(advice(extra, feature), name=error.name) from error


def advice(extra: str, feature: str) -> str:
    said = f"{feature} needs Gatepost's `{extra}` extra"
    again = f"`pip install '.[{extra}]'` in its checkout"
    command = install_command(extra)
    return f"{said}. Run `{shlex.join(command)}`, or {again}." if command else f"{said}. Run {again}."


def install_command(extra: str) -> list[str]:
    """What adds the extra's packages to this very environment. Empty if the installation does not list them.

    It does not name Gatepost: the checkout may be gone, a git URL may hold a password, and the name on an index
    is not ours.
    """
    from importlib import metadata

    from packaging.requirements import Requirement

    try:
        installed = metadata.distribution("gatepost")
    except metadata.PackageNotFoundError:
        return []
    packages = []
    for requirement in map(Requirement, installed.requires or ()):
        if requirement.marker and requirement.marker.evaluate({"extra": extra}):
            requirement.marker = None
            packages.append(str(requirement))
    if not packages:
        return []
    # An environment that uv made has no pip.
    if (installed.read_text("INSTALLER") or "").strip() == "uv":
        return ["uv", "pip", "install", "--python", sys.executable, *packages]
    return [sys.executable, "-m", "pip", "install", *packages]
