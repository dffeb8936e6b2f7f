"""Load one replica with governed decisions and with batches of entries, beside bare inserts on the same stack.

The floors are further routes of the same process, which check no key and insert into a table like `entries`. A second
process sends requests that a real gate made, each with new ids, over kept connections. Contenders take turns, and
before each turn the server has sealed and indexed all that came before. Both stores wait for the disk.
"""

import asyncio
import logging
import multiprocessing
import os
import re
import sqlite3
import statistics
import tempfile
import threading
import time
from collections import defaultdict
from contextlib import ExitStack, closing
from pathlib import Path

import psycopg
import uvloop
from litestar import Request, post
from msgspec import Raw, json
from postgres_support import Cluster, programs

from benchmarks.harness import Row
from benchmarks.processes import peak_mb
from benchmarks.table import duration
from gatepost import Gate
from gatepost.gate.remote import wire
from gatepost.record.key import Key
from gatepost.record.recorder import Recorder
from gatepost.record.settle import Settlement, arrival_key
from gatepost.server.access import keys
from gatepost.server.access.roles import ANYONE
from gatepost.server.catalog.indexing import index_all
from gatepost.server.running import create_server, listen
from gatepost.server.settings import Settings
from gatepost.server.upkeep import seal

BATCH = 256
AGAINST = {
    "governed decision, 32 connections": ("one bare insert, 32 connections", 2),
    "POST /v1/check, 32 connections": ("one bare insert, 32 connections", None),
    "governed decision, 1 connection": ("one bare insert, 1 connection", None),
    "batched entries": ("bare batched inserts", 2),
    "batched entries, beside the least that they need": ("inserts with MACs and no repeats", None),
    "batched entries, until sealed and indexed": ("bare batched inserts", None),
}
"""The floor of each, and how many times that it may take."""
POLICY = """
[authority.payer]
tools = ["pay"]
max_calls = 1_000_000_000
max_total = { "pay.amount" = 1e15 }

[[envelope.payer.rule]]
max_stakes = 5000
then = "auto"
"""
MARK = b"@" * 16
"""Stands where each request gets new digits."""
NOW = b"#" * 16
"""Stands where it gets the time. With old times, the index of arrivals would not grow at one end as it does in use."""


def serve(settings, listener):
    logging.disable(logging.WARNING)  # It warns that nobody can sign in.
    server, own = create_server(settings), threading.local()
    service, insert = server.config.app.state.service, "INSERT INTO bare (body, mac) VALUES (%s, %s)"

    mac = Key(bytes(32)).mac

    def connection():
        if not hasattr(own, "connection"):
            own.connection = open_bare(settings)
        return own.connection

    def insert_one(body):
        connection().execute(insert if settings.database else insert.replace("%s", "?"), (body[:350], body[:32]))

    def together(batches):
        connection().execute("BEGIN" if settings.database else "BEGIN IMMEDIATE")
        for statement, rows in batches.items():
            connection().cursor().executemany(statement if settings.database else statement.replace("%s", "?"), rows)
        connection().execute("COMMIT")

    def insert_many(body):
        together({insert: [(bytes(entry)[:350], body[:32]) for entry in json.decode(body, type=list[Raw])]})

    def insert_once(body):
        """With the MAC of each, and a note of its arrival, without which a batch sent again would count twice."""
        entries = [each.entry for each in json.decode(body, type=list[Settlement])]
        arrive = "INSERT INTO arrived VALUES (%s)" + ", (%s)" * (len(entries) - 1)
        values = [value for text in map(json.encode, entries) for value in (text, mac(text))]
        together({arrive: [[*map(arrival_key, entries)]], insert + ", (%s, %s)" * (len(entries) - 1): [values]})

    def route(work):
        @post(f"/bare/{work.__name__}", opt=dict(ANYONE), status_code=200)
        async def handler(request: Request) -> bytes:
            body = await request.body()
            await service.run(lambda _: work(body))
            return b"{}"

        return handler

    from gatepost.server.access import bodies

    bodies.read_from_stranger = lambda receive, length: bodies.read(receive, length, bodies.AGENT_BYTES)
    for work in (insert_one, insert_many, insert_once):
        server.config.app.register(route(work))
    server.run([listener])


def open_bare(settings):
    if settings.database:
        return psycopg.connect(settings.database, autocommit=True)
    connection = sqlite3.connect(f"{settings.state_dir}/bare.db", isolation_level=None, timeout=60)
    connection.executescript("PRAGMA journal_mode=WAL; PRAGMA synchronous=FULL")
    return connection


def real_bodies(url, key, other_key, folder):
    """What a gate sends for a payment, and for a batch of calls with their outcomes."""
    sent = {}
    with Gate(url=url, api_key=key, state_dir=folder) as gate:
        ask = gate.recorder.client.ask
        gate.recorder.client.ask = lambda *given: (sent.update({given[1]: given[2]}), ask(*given))[1]
        assert gate.check("pay", {"amount": 120, "to": "supplier"}, agent="payer").allowed
    with Gate(url=url, api_key=other_key, state_dir=folder) as gate:
        gate.check("search", {})
        gate.pipeline._inquiries.has_lease, batch = lambda _: True, []
        gate.recorder.settle = batch.append
        for number in range(BATCH // 2):
            gate.check("shell", {"command": f"ls {number}"}, call_id=f"call-{number}")
            gate.complete(f"call-{number}", "ok")
    timed, stamps = re.subn(rb'(?<="time":)\d{16}', NOW, json.encode(batch))
    assert stamps == BATCH
    bodies = json.encode(sent[wire.DECIDE]), timed
    return [re.sub(rb'("id":"[0-9a-f]{8})[0-9a-f]{16}|("session":")[0-9a-f]{16}', rb"\1\2" + MARK, b) for b in bodies]


class Sender(asyncio.Protocol):
    """Sends the next request as soon as the last is answered."""

    def __init__(self, request, until, waits):
        self.request, self.until, self.waits = request, until, waits
        self.done, self.read = asyncio.get_running_loop().create_future(), b""

    def connection_made(self, transport):
        self.transport = transport
        self.send()

    def send(self):
        self.sent_at = time.perf_counter()
        request = self.request.replace(NOW, b"%d" % (time.time_ns() // 1000))
        self.transport.write(request.replace(MARK, os.urandom(8).hex().encode()))

    def data_received(self, data):
        self.read += data
        if not self.read.endswith(b"}"):
            return
        answer, self.read = self.read, b""
        self.waits.append(time.perf_counter() - self.sent_at)
        is_good = answer.startswith(b"HTTP/1.1 200") and b'"findings":[{' not in answer and b'"again"' not in answer
        if not is_good or b'"fresh":false' in answer:
            self.done.set_exception(AssertionError(answer))
        elif time.perf_counter() < self.until:
            self.send()
        else:
            self.transport.close()
            self.done.set_result(None)


async def load(port, path, key, body, connections, seconds):
    """Requests a second, and the wait for each."""
    head = f"POST {path} HTTP/1.1\r\nHost: 127.0.0.1\r\nAuthorization: Bearer {key}\r\nContent-Type: application/json"
    request = f"{head}\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    loop, waits, began = asyncio.get_running_loop(), [], time.perf_counter()
    senders = [
        (await loop.create_connection(lambda: Sender(request, began + seconds, waits), "127.0.0.1", port))[1]
        for _ in range(connections)
    ]
    await asyncio.gather(*(sender.done for sender in senders))
    return len(waits) / (time.perf_counter() - began), waits


def catch_up(recorder):
    began = time.perf_counter()
    seal(recorder)
    index_all(recorder)
    return time.perf_counter() - began


def rows(options, store):
    if store == "postgres" and not programs():
        yield Row(store, note="not measured: PostgreSQL is not installed")
        return
    turns, seconds = options.sized((3, 0.8), (1, 0.1))
    with ExitStack() as held:
        folder, database = held.enter_context(tempfile.TemporaryDirectory()), None
        if store == "postgres":
            held.callback((cluster := Cluster(fsync="on")).remove)
            cluster.start()
            database = cluster.create_database()
        Path(folder, "policy.toml").write_text(POLICY)
        listener = held.enter_context(listen("127.0.0.1", 0))
        port = listener.getsockname()[1]
        settings = Settings(
            state_dir=f"{folder}/state", database=database, policy_file=f"{folder}/policy.toml", agent_rate=1e9
        )
        recorder = held.enter_context(closing(Recorder(settings.state_dir, database)))
        key, other_key = (keys.create(recorder, name, "agent", (), by="benchmark").key for name in ("payer", "bot"))
        with closing(open_bare(settings)) as bare:
            serial, blob = ("BIGSERIAL", "BYTEA") if database else ("INTEGER", "BLOB")
            bare.execute(f"CREATE TABLE bare (seq {serial} PRIMARY KEY, body {blob} NOT NULL, mac {blob} NOT NULL)")
            bare.execute(f"CREATE TABLE arrived (id TEXT PRIMARY KEY) {'' if database else 'WITHOUT ROWID'}")
        server = multiprocessing.get_context("spawn").Process(target=serve, args=(settings, listener))
        server.start()
        held.callback(server.join)
        held.callback(server.kill)
        uvloop.run(load(port, "/bare/insert_one", key, b"{}", 1, 0))
        decision, batch = real_bodies(f"http://127.0.0.1:{port}", key, other_key, f"{folder}/agent")
        check = b'{"tool":"pay","input":{"amount":120,"to":"supplier"}}'
        contenders = {
            "one bare insert, 32 connections": ("/bare/insert_one", key, decision, 32, 1),
            "governed decision, 32 connections": (wire.DECIDE, key, decision, 32, 1),
            "POST /v1/check, 32 connections": ("/v1/check", key, check, 32, 1),
            "one bare insert, 1 connection": ("/bare/insert_one", key, decision, 1, 1),
            "governed decision, 1 connection": (wire.DECIDE, key, decision, 1, 1),
            "bare batched inserts": ("/bare/insert_many", key, batch, 4, BATCH),
            "inserts with MACs and no repeats": ("/bare/insert_once", key, batch, 4, BATCH),
            "batched entries": (wire.ENTRIES, other_key, batch, 4, BATCH),
        }
        rates, waits = defaultdict(list), defaultdict(list)
        for _ in range(turns):
            for name, (path, *how, each) in contenders.items():
                rate, waited = uvloop.run(load(port, path, *how, seconds))
                rates[name].append(rate * each)
                waits[name] += waited
                lag = catch_up(recorder)
                if path == wire.ENTRIES:
                    rates["batched entries, beside the least that they need"].append(rate * each)
                    rates["batched entries, until sealed and indexed"].append(rate * each * seconds / (seconds + lag))
        peak = peak_mb([server.pid])
    for name, (floor, limit) in AGAINST.items():
        rate = statistics.median(rates[name])
        note = f"{rate:,.0f} a second"
        if waited := sorted(waits[name]):
            note += (
                f"; median wait {duration(waited[len(waited) // 2])}, 99th {duration(waited[len(waited) * 99 // 100])}"
            )
        floors = {"floor_name": floor.partition(",")[0], "floor": 1 / statistics.median(rates[floor]), "limit": limit}
        yield Row(f"{store}: {name}", 1 / rate, **floors, peak_mb=peak, note=note)
