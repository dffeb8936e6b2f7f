"""Making records, and tampering with them as someone with the state folder could."""

import pytest
from gate_support import DROP, LS, database
from postgres_support import run_sql, url_in_place_of

from gatepost import Gate
from gatepost.record.evidence import Record, VerificationError
from gatepost.record.recorder import Recorder


def write(count, agent="coder"):
    with Gate() as gate:
        for _ in range(count):
            gate.check(*LS, agent=agent)
        gate.recorder.seal()


def loan_case(gate, reference, why="a scratch table"):
    """Six entries and an outcome: opened, allowed, held, approved, released, closed."""
    with gate.witness("loans", client_ref=reference) as case:
        gate.check("check_credit", {"id": 1}, agent="loans", call_id="1")
        gate.complete("1", "ok")
        gate.desk.approve(gate.check(*DROP, agent="loans/db").review, by="dana", why=why)
        assert gate.check(*DROP, agent="loans/db").allowed
    return case.id


def sql(state, statement, *values):
    if url := url_in_place_of(state):
        return run_sql(url, statement, *values)
    with database(state) as connection:
        return connection.execute(statement, values).fetchall()


def forge(state, seq, old, new):
    """Edit an entry and give it a good MAC."""
    ((body,),) = sql(state, "SELECT body FROM entries WHERE seq = ?", seq)
    assert old in body
    body = body.replace(old, new)
    mac = Recorder(str(state)).key.mac(body)
    sql(state, "UPDATE entries SET body = ?, mac = ? WHERE seq = ?", body, mac, seq)


def unseal(state):
    for table in ("seal", "tiles", "summaries"):
        sql(state, f"DELETE FROM {table}")


def verified(**options):
    with Record() as record:
        return record.verify(**options)


def faults(**options):
    with pytest.raises(VerificationError) as raised:
        verified(**options)
    return [(fault.code, fault.seq) for fault in raised.value.faults]
