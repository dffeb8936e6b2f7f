"""What several tables hold for a group of calls, in one round trip."""

from collections.abc import Collection
from typing import Any

from msgspec import Struct

from gatepost.store.database import Table


class Surveyed(Struct, frozen=True):
    """Of what is seldom there, only whether it is."""

    spent: dict[str, str]
    endings: dict[str, Any]
    has_open_calls: bool
    has_revocations: bool
    has_halts: bool


class Survey(Table):
    def of(
        self, meters: Collection[str], grants: Collection[str], calls: Collection[bytes], agents: Collection[str]
    ) -> Surveyed:
        questions = (
            ("SELECT 1, meter, spent FROM meters WHERE meter {}", meters),
            ("SELECT 2, id, ended FROM grants WHERE id {}", grants),
            ("SELECT 3, '', '' WHERE EXISTS (SELECT 1 FROM open_calls WHERE call {})", calls),
            ("SELECT 4, '', '' WHERE EXISTS (SELECT 1 FROM grants WHERE agent {} AND ended = 'revoked')", agents),
        )
        parts, values = ["SELECT 0, '', '' WHERE EXISTS (SELECT 1 FROM halts)"], list[object]()
        for question, subjects in questions:
            if subjects:
                among, more = self._among(subjects)
                parts.append(question.format(among))
                values += more
        found: list[dict[str, Any]] = [{} for _ in range(len(questions) + 1)]
        for number, key, value in self._query(" UNION ALL ".join(parts), values):
            found[number][key] = value
        halts, spent, endings, open_calls, revocations = found
        return Surveyed(spent, endings, bool(open_calls), bool(revocations), bool(halts))
