"""Making other people's text safe to read: whatever a reader would not see is spelt out."""

import re
from itertools import groupby

from markupsafe import Markup, escape

from gatepost.vet.definitions.invisible import spelled

_UNUSUAL = re.compile(r"([^\t\n -~]+)")
_UNSEEN = Markup('<span class="unseen" title="Invisible in the real text">{}</span>')


def finalised(value: object) -> object:
    """Every value passes through this on its way into a page, before it is escaped."""
    return spelled(value) if isinstance(value, str) and not isinstance(value, Markup) else value


def revealed(text: str) -> Markup:
    """Invisible characters, odd spaces and odd line ends are boxed, so that ordinary text cannot pass for them."""
    if not _UNUSUAL.search(text):
        return escape(text)
    pieces = []
    for index, stretch in enumerate(_UNUSUAL.split(text)):
        for is_unseen, characters in groupby(stretch, _is_unseen) if index % 2 else [(False, stretch)]:
            run = "".join(characters)
            pieces.append(_UNSEEN.format(_UNUSUAL.sub(_by_number, spelled(run))) if is_unseen else escape(run))
    return Markup().join(pieces)


def has_unseen(text: str) -> bool:
    return any(map(_is_unseen, set(text) - {"\t", "\n"}))


def verbatim(text: object) -> Markup:
    """For a form's value, which must come back as it was."""
    return escape(str(text).encode(errors="replace").decode())


def _is_unseen(character: str) -> bool:
    return not character.isprintable() or spelled(character) != character


def _by_number(found: re.Match[str]) -> str:
    return "".join(f"<U+{ord(each):04X}>" for each in found[0])
