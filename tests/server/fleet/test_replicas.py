"""Two replicas under load behind one address, while one is killed and PostgreSQL crashes."""

import itertools
import socket
import socketserver
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import pytest
from server_support import ServerProcess, wait_until

from gatepost import Action, Gate, StoreError
from gatepost.oversight.desk import Desk
from gatepost.record.entry import Decided
from gatepost.record.evidence import Record
from gatepost.record.history import history

BUDGET, PRICE = 1000, 2


class Balancer(socketserver.ThreadingTCPServer):
    """Gives each connection to the next replica that answers."""

    daemon_threads = True

    def __init__(self, ports):
        super().__init__(("127.0.0.1", 0), None)
        self._ports, self.url = itertools.cycle(ports), f"http://127.0.0.1:{self.server_address[1]}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def finish_request(self, agent, _):
        for _ in range(2):
            with (
                suppress(ConnectionRefusedError),
                socket.create_connection(("127.0.0.1", next(self._ports))) as replica,
            ):
                threading.Thread(target=copy, args=(agent, replica), daemon=True).start()
                return copy(replica, agent)
        return None

    def close(self):
        self.shutdown()
        self.server_close()


def copy(source, target):
    with suppress(OSError):
        target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        while data := source.recv(65536):
            target.sendall(data)
    with suppress(OSError):
        target.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def replicas(postgres_url, server_dir, policy_file):
    """They start together on an empty database."""
    both = [ServerProcess(f"{server_dir}{n}", postgres_url, ["--policy", policy_file]) for n in range(2)]
    with ThreadPoolExecutor() as pool:
        list(pool.map(ServerProcess.start, both))
    yield both
    for each in both:
        each.kill()


class Load:
    def __init__(self):
        self.stop, self.allowed, self.deferred = threading.Event(), [], []

    def check(self, gate, tool, arguments, session):
        """As an agent would: again, until there is a verdict."""
        while (decision := gate.check(tool, arguments, session=session)).action is Action.DEFER:
            self.deferred.append(session)
        if decision.allowed:
            self.allowed.append((tool, session))
        return decision

    def pay(self, gate, worker):
        for number in itertools.count():
            if not self.check(gate, "pay", {"amount": PRICE}, f"pay {worker} {number}").allowed:
                return
            self.stop.wait(0.03)

    def lend(self, gate, worker):
        """All lenders race for the same approvals."""
        while not self.stop.wait(0.002):
            self.check(gate, "approve_loan", {"amount": 5000}, "loan")

    def search(self, gate, worker):
        for number in itertools.takewhile(lambda _: not self.stop.wait(0.002), itertools.count()):
            self.check(gate, "search", {}, f"search {worker} {number}")

    def approve(self, replica):
        with closing(replica.recorder()) as own:
            while not self.stop.wait(0.01):
                with suppress(StoreError):
                    for request in Desk(own).reviews():
                        Desk(own).approve(request.id, by="officer")

    def progress(self):
        before = Counter(tool for tool, _ in list(self.allowed))
        wait_until(lambda: (Counter(tool for tool, _ in list(self.allowed)) - before)["approve_loan"] >= 5)


def test_nothing_acknowledged_is_lost_spent_twice_or_approved_twice(replicas, postgres):
    recorder, load = replicas[0].recorder(), Load()
    keys = {name: replicas[0].key(name) for name in ("payer", "lender", "bot")}

    with ExitStack() as held, ThreadPoolExecutor(10) as pool:
        balancer = held.enter_context(closing(Balancer([each.settings.port for each in replicas])))
        work = [(load.pay, "payer")] * 3 + [(load.lend, "lender")] * 3 + [(load.search, "bot")] * 2
        gates = [held.enter_context(Gate(url=balancer.url, api_key=keys[name])) for _, name in work]
        running = [pool.submit(do, gates[worker], worker) for worker, (do, _) in enumerate(work)]
        running.append(pool.submit(load.approve, replicas[1]))
        try:
            load.progress()
            replicas[0].kill()
            load.progress()
            postgres.stop("immediate")
            wait_until(lambda: load.deferred)
            postgres.start()
            replicas[0].start()
            load.progress()
        finally:
            load.stop.set()
        for each in running:
            each.result()
        wait_until(lambda: not any(gate.recorder._backlog for gate in gates))

    entries = [line.entry for line in history(recorder)]
    recorded = Counter((e.tool, e.session) for e in entries if isinstance(e, Decided) and e.action is Action.ALLOW)
    assert not Counter(load.allowed) - recorded
    ran = Counter(tool for tool, _ in load.allowed)
    assert ran["pay"] == BUDGET // PRICE
    assert ran["search"] == sum(count for (tool, _), count in recorded.items() if tool == "search")
    approvals = sum(getattr(entry, "what", "") == "approved" for entry in entries)
    assert approvals - 1 <= ran["approve_loan"] <= approvals
    Record(recorder).verify()
