"""A call's effects as a person is shown them."""

from collections.abc import Iterable, Iterator

from gatepost.model.effects.base import Effect
from gatepost.model.effects.flow import Opaque, Start
from gatepost.model.values import named


def in_words(effect: Effect) -> str:
    """With where it happens, and whether it is only saved."""
    place = f"on {named(effect.machine, 'an unknown machine')}: " if effect.machine else ""
    return f"{'in saved code: ' if effect.saved else ''}{place}{effect}"


def summary(effects: Iterable[Effect]) -> Iterator[str]:
    """Each line once, without those that add nothing to the others."""
    said = set()
    for effect in effects:
        if type(effect) is Start or (type(effect) is Opaque and effect.remainder):
            continue
        if (words := in_words(effect)) not in said:
            said.add(words)
            yield words
