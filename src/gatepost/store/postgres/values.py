"""Making values go in and come out as they do with SQLite."""

import re
from typing import Any

import psycopg
from psycopg.abc import Buffer
from psycopg.adapt import AdaptersMap, Dumper, Loader
from psycopg.pq import Format
from psycopg.types.array import ListBinaryDumper
from psycopg.types.numeric import Int8BinaryDumper, NumericBinaryLoader

# PostgreSQL's text holds neither NUL nor a lone surrogate. Each is stored as U+FFFF and four hex digits, and so is
# U+FFFF itself, so that two names never become one.
_UNSTORABLE = re.compile("[\0\ud800-\udfff\uffff]")
_ESCAPED = re.compile("\uffff([0-9a-f]{4})")


class _TextDumper(Dumper):
    oid = psycopg.postgres.types["text"].oid

    def dump(self, obj: str) -> bytes:
        if not obj.isascii() or "\0" in obj:
            obj = _UNSTORABLE.sub(lambda found: f"\uffff{ord(found[0]):04x}", obj)
        return obj.encode()


class _BinaryTextDumper(_TextDumper):
    format = Format.BINARY


class _TextLoader(Loader):
    format = Format.BINARY

    def load(self, data: Buffer) -> str:
        text = str(data, "utf-8")
        return _ESCAPED.sub(lambda found: chr(int(found[1], 16)), text) if "\uffff" in text else text


class _SumLoader(NumericBinaryLoader):
    """PostgreSQL gives sums and averages as decimals."""

    def load(self, data: Buffer) -> Any:
        number = super().load(data)
        return int(number) if number == int(number) else float(number)


ADAPTERS = AdaptersMap(psycopg.adapters)
ADAPTERS.register_dumper(str, _TextDumper)
ADAPTERS.register_dumper(str, _BinaryTextDumper)  # The last one of a type is used for a statement's values.
ADAPTERS.register_dumper(int, Int8BinaryDumper)  # One width, or a statement would be prepared for each.
ADAPTERS.register_dumper(bool, Int8BinaryDumper)
ADAPTERS.register_dumper(list, ListBinaryDumper)
ADAPTERS.register_loader("text", _TextLoader)
ADAPTERS.register_loader("numeric", _SumLoader)
