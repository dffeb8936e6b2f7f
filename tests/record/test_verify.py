"""Sealing, and what verifying catches."""

import json
import shutil
from contextlib import nullcontext
from pathlib import Path

import pytest
from gate_support import DROP, LS, locked, recorded
from postgres_support import both_stores, embedded_only
from record_support import faults, forge, sql, unseal, verified, write

from gatepost import Gate, StoreError
from gatepost.record import recorder, schedule
from gatepost.record.evidence import Record, VerificationError, verify_bundle
from gatepost.record.proof import sealing, signers
from gatepost.record.proof.notes import Checkpoint, Signer, split
from gatepost.record.proof.tree import Tree, leaf_hash
from gatepost.record.proof.verdict import MOST_FAULTS

pytestmark = both_stores


def mistyped(*case):
    """Only SQLite lets a column take a value of another type."""
    return pytest.param(*case, marks=embedded_only)


def checkpoint():
    with Record() as record:
        return record.checkpoint()


def lose_the_signing_key():
    with Record() as record, record.recorder.changing() as store:
        store.keys.remove("signing-1")


def test_unsealed_entries_are_counted_and_verifying_seals_nothing(gatepost):
    write(3)
    with Gate() as gate:
        gate.check(*LS), gate.check(*LS)
        for _ in range(2):
            assert "3 sealed entries, 2 not yet sealed" in gatepost("verify").out
    assert json.loads(gatepost("verify", "--json").out).items() >= {"ok": True, "sealed": 5, "unsealed": 0}.items()


def test_sealing_comes_by_count_and_by_time(monkeypatch):
    monkeypatch.setattr(schedule, "SEAL_EVERY_WRITES", 4)
    gate = Gate()
    for _ in range(9):
        gate.check(*LS)
    assert verified().unsealed == 1
    monkeypatch.setattr(schedule, "SEAL_EVERY_SECONDS", 0)
    Gate().check(*LS)
    assert verified().unsealed == 0


def test_a_process_of_one_call_leaves_the_seal_to_others_while_that_is_recent(gatepost, state_home):
    gatepost("check", "ls"), gatepost("check", "ls")
    assert (verified().sealed, verified().unsealed) == (1, 1)
    sql(state_home, "UPDATE seal SET time = 0")
    gatepost("check", "ls")
    assert verified().sealed == 3


@embedded_only
def test_a_seal_that_meets_a_lock_is_quiet_and_is_made_up_for(state_home, monkeypatch, caplog):
    monkeypatch.setattr(recorder, "PATIENCE_SECONDS", 0.01)
    with Gate() as gate:
        gate.check(*LS)
        with locked(state_home):
            gate.recorder.seal()
        assert verified().unsealed == 1
    assert verified().sealed == 1 and not caplog.text


@pytest.mark.parametrize(
    ("statement", "fault"),
    [
        ("UPDATE entries SET body = replace(body, 'allow', 'deny') WHERE seq IN (7, 290)", ("changed", 7)),
        ("UPDATE entries SET body = substr(body, 1, 40) WHERE seq = 300", ("changed", 300)),
        ("UPDATE entries SET body = body || '\u2028' WHERE seq = 7", ("changed", 7)),
        mistyped("UPDATE entries SET body = CAST(x'ff00fe' AS TEXT) WHERE seq = 7", ("changed", 7)),
        mistyped("UPDATE entries SET body = 1.5, mac = 2 WHERE seq = 7", ("changed", 7)),
        ("UPDATE entries SET mac = 'none' WHERE seq = 7", ("bad_mac", 7)),
        ("DELETE FROM entries WHERE seq = 257", ("deleted", 257)),
        ("DELETE FROM entries WHERE seq <= 256", ("deleted", 1)),
        ("DELETE FROM entries WHERE seq > 290", ("deleted", 291)),
        ("DELETE FROM entries", ("deleted", 1)),
        ("UPDATE entries SET seq = 9223372036854775807 WHERE seq = 300", ("deleted", 300)),
        ("INSERT INTO entries SELECT -4, body, mac FROM entries LIMIT 1", ("inserted", -4)),
        ("DELETE FROM seal", ("no_checkpoint", None)),
        (
            "UPDATE seal SET checkpoint = replace(checkpoint, '\n300', '\n9')",
            ("bad_checkpoint", None),
        ),
        mistyped("UPDATE seal SET size = 'x', signers = x'ff'", ("bad_checkpoint", None)),
        ("UPDATE seal SET size = 9223372036854775807", ("bad_checkpoint", None)),
        ("DELETE FROM tiles WHERE level = 1", ("tree_changed", None)),
        ("DROP TABLE tiles", ("unreadable", None)),
    ],
)
def test_the_first_fault_is_named_and_the_agent_goes_on(state_home, gatepost, statement, fault):
    write(300)
    sql(state_home, statement)
    assert faults()[0] == fault
    status, out, _ = gatepost("verify")
    assert status == 1 and str(fault[1] or "FAILED") in out.splitlines()[0]
    assert gatepost("log", "--limit", 0).status == 0
    with Gate() as gate:
        assert gate.check(*LS).allowed and gate.check(*LS).allowed
    assert fault in faults()


def test_reordering(state_home):
    write(9)
    for old, new in [(3, 0), (4, 3), (0, 4)]:
        sql(state_home, "UPDATE entries SET seq = ? WHERE seq = ?", new, old)
    assert faults() == [("changed", 3), ("changed", 4)]


def test_an_edit_with_a_good_mac_and_leaf_is_neither_passed_nor_signed_for(state_home, caplog):
    write(3)
    forge(state_home, 2, b"coder", b"other")
    assert faults() == [("changed", 2)]
    leaves = b"".join(leaf_hash(body) for (body,) in sql(state_home, "SELECT body FROM entries ORDER BY seq"))
    sql(state_home, "UPDATE tiles SET hashes = ?", leaves)
    write(2)
    assert faults() == [("tree_changed", None)] and "not sealed" in caplog.text


def test_unsealed_entries_that_were_changed_or_deleted_are_never_sealed(state_home):
    gate = Gate()
    for _ in range(5):
        gate.check(*LS)
    sql(state_home, "DELETE FROM entries WHERE seq = 2")
    sql(state_home, "UPDATE entries SET body = replace(body, 'allow', 'deny') WHERE seq = 4")
    assert faults() == [("deleted", 2), ("bad_mac", 4)]
    gate.close()
    assert faults() == [("void", 2), ("void", 4)] and recorded(state_home)[-1].entry.lost == 2
    assert checkpoint().split("\n")[1] == "6"


def damage_before_sealing(state, count, statement):
    with Gate() as gate:
        for _ in range(count):
            gate.check(*LS)
        sql(state, statement)


@pytest.mark.parametrize(
    "statement",
    ["DELETE FROM entries WHERE seq % 2 = 1 AND seq < 300", "UPDATE entries SET body = 'x' WHERE seq % 2 = 1"],
)
def test_a_person_can_accept_damage_from_before_sealing_and_go_on(state_home, gatepost, statement):
    damage_before_sealing(state_home, 300, statement)
    kept = checkpoint()
    assert "record acknowledge" in gatepost("verify").out
    assert gatepost("record", "acknowledge", "--why", " ").status == 2
    assert "150 entries" in gatepost("record", "acknowledge", "--by", "dana", "--why", "a bad disk").out
    assert verified(checkpoint=kept).damaged == 150 and "damaged     150" in gatepost("verify").out
    assert "damage acknowledged 1-299 by dana" in gatepost("log").out
    assert "nothing to acknowledge" in gatepost("record", "acknowledge", "--why", "again").out
    assert "(1 to 302)" in gatepost("record", "archive", "old", "--before", "now").out
    assert gatepost("verify", "old").status == 0 and verified(checkpoint=kept).archived == 302


def test_accepting_damage_excuses_nothing_else(state_home, gatepost):
    damage_before_sealing(state_home, 60, "DELETE FROM entries WHERE seq % 2 = 1 AND seq < 50")
    assert gatepost("record", "acknowledge", "--why", "a bad disk").status == 0
    damage_before_sealing(state_home, 3, "DELETE FROM entries WHERE seq = 64")
    assert faults() == [("void", 64)]
    sql(state_home, "DELETE FROM entries WHERE seq = 48")
    forge(state_home, 2, b"allow", b"deny")
    assert gatepost("record", "acknowledge", "--why", "these too").status == 1
    assert faults() == [("changed", 2), ("deleted", 48), ("void", 64)]


def test_an_idle_writers_last_entries_are_in_a_checkpoint_and_an_export(gatepost):
    with Gate() as gate:
        gate.check(*LS)
        assert checkpoint().split("\n")[1] == "1"
        gate.check(*LS)
        assert "wrote 2 entries" in gatepost("export", "out").out and verified().unsealed == 0


def test_values_expire_even_while_the_record_cannot_be_sealed(state_home):
    with Gate() as gate:
        gate.check(*DROP)
    sql(state_home, "UPDATE kept SET expires = 1")
    lose_the_signing_key()
    write(1)
    assert sql(state_home, "SELECT * FROM kept") == []


def test_new_entries_do_not_take_the_numbers_of_a_cut_tail(state_home):
    write(5)
    sql(state_home, "DELETE FROM entries WHERE seq > 3")
    write(3)
    assert [line.seq for line in recorded(state_home)] == [1, 2, 3, 6, 7, 8, 9]
    assert faults() == [("deleted", 4)]


def test_changed_values(state_home):
    with Gate() as gate:
        gate.check(*LS), gate.check(*DROP)
    assert verified().values == 1
    sql(state_home, "UPDATE kept SET body = replace(body, 'users', 'tmp')")
    assert faults() == [("values_changed", 2)]


@embedded_only
def test_a_rollback_shows_against_a_checkpoint_kept_elsewhere(state_home, tmp_path):
    write(3)
    shutil.copy(state_home / "gatepost.db", tmp_path / "earlier")
    write(2)
    kept = checkpoint()
    write(300)
    assert verified(checkpoint=kept).extends == 5
    shutil.copy(tmp_path / "earlier", state_home / "gatepost.db")
    assert verified().sealed == 3 and faults(checkpoint=kept) == [("cut", 4)]
    write(4)
    assert faults(checkpoint=kept) == [("rewritten", None)]


def test_a_record_that_was_rewritten_and_signed_again(state_home):
    write(3)
    with Record() as record:
        kept, (key,) = record.checkpoint(), record.public_keys()
    forge(state_home, 2, b"coder", b"other")
    unseal(state_home)
    assert faults(key=key) == [("no_checkpoint", None)]
    checkpoint()
    assert verified().sealed == 3
    assert faults(checkpoint=kept) == [("rewritten", None)] and faults(key=key) == [("bad_checkpoint", None)]


@embedded_only
def test_a_store_that_is_gone_or_is_no_store(state_home, gatepost):
    assert gatepost("verify").status == 2 and not state_home.exists()
    write(2)
    Path("kept").write_text(checkpoint())
    (state_home / "gatepost.db").write_bytes(b"no database" * 500)
    assert faults() == [("unreadable", None)]
    (state_home / "gatepost.db").unlink()
    assert gatepost("verify", "--checkpoint", "kept").status == 1


def test_checkpoints_and_keys_as_people_save_them(gatepost):
    write(2)
    for name in ("checkpoint", "key"):
        Path(name).write_bytes(("\ufeff\n" + gatepost("record", name).out).replace("\n", " \r\n").rstrip().encode())
    assert "extends" in gatepost("verify", "--checkpoint", "checkpoint", "--key", "key").out
    assert "record checkpoint" in gatepost("verify", "--checkpoint", "key").err
    assert "record key" in gatepost("verify", "--key", "checkpoint").err


def test_each_key_vouches_for_the_next(state_home, gatepost):
    write(2)
    kept, first = checkpoint(), gatepost("record", "key").out
    later = [gatepost("record", "rotate", "--by", "dana").out for _ in range(2)]
    write(2)
    assert gatepost("record", "key", "--all").out == "".join([first, *later])
    assert all(verified(checkpoint=kept, key=key).key == later[-1].strip() for key in (first, *later))
    with Record() as record, record.recorder.reading() as store:
        assert [bool(store.keys.get(f"signing-{number}")) for number in (1, 2, 3)] == [False, False, True]
    assert f"key rotated {later[0].strip()} by dana" in gatepost("log").out
    chain = json.loads(sql(state_home, "SELECT signers FROM seal")[0][0])
    sql(state_home, "UPDATE seal SET signers = ?", json.dumps({**chain, "handovers": chain["handovers"][1:]}).encode())
    assert faults(key=first) == [("bad_checkpoint", None)]


def test_without_the_signing_key_entries_are_still_recorded(caplog):
    write(2)
    lose_the_signing_key()
    write(2)
    assert verified().unsealed == 2 and "signing-1" in caplog.text and "restore it" in caplog.text
    with pytest.raises(StoreError):
        checkpoint()


@pytest.mark.parametrize(
    ("seed", "problem"), [(None, "is missing"), (b"short", "is damaged"), (bytes(32), "not the key that signed")]
)
def test_no_other_key_signs_in_place_of_the_right_one(seed, problem):
    write(1)
    lose_the_signing_key()
    with Record() as record, record.recorder.changing() as store:
        if seed:
            store.keys.replace("signing-1", seed)
    write(1)
    with pytest.raises(StoreError, match=problem):
        checkpoint()
    assert (verified().sealed, verified().unsealed) == (1, 1)


@pytest.mark.parametrize(
    ("statement", "cause", "fault"),
    [
        ("DELETE FROM seal", "checkpoint was deleted", "no_checkpoint"),
        ("DELETE FROM tiles", "hashes were changed", "tree_changed"),
        ("UPDATE seal SET size = 1", "hashes were changed", "bad_checkpoint"),
    ],
)
def test_a_short_record_whose_seal_was_touched_is_not_signed_again(state_home, statement, cause, fault):
    write(3)
    kept = checkpoint()
    sql(state_home, statement)
    with pytest.raises(StoreError, match=cause):
        checkpoint()
    assert (fault, None) in faults() and faults(checkpoint=kept).count((fault, None)) == 1
    assert len(faults(checkpoint=kept)) == len(faults()) + 1


def test_an_entry_that_is_alone_in_its_block_is_checked(state_home):
    write(257)
    assert verified().sealed == 257
    forge(state_home, 257, b"coder", b"other")
    assert faults() == [("changed", 257)]


def test_an_edit_with_its_leaf_in_a_full_tile_shows_in_the_level_above(state_home):
    write(257)
    forge(state_home, 2, b"coder", b"other")
    bodies = sql(state_home, "SELECT body FROM entries WHERE seq <= 256 ORDER BY seq")
    leaves = b"".join(leaf_hash(body) for (body,) in bodies)
    sql(state_home, "UPDATE tiles SET hashes = ? WHERE level = 0 AND number = 0", leaves)
    assert faults() == [("tree_changed", None)]
    with pytest.raises(VerificationError, match=r"at or after entry 1$"):
        verified()


def test_a_checkpoint_counts_only_if_it_is_of_this_record_and_signed_by_its_key():
    write(2)
    ours = Checkpoint.parse(split(checkpoint())[0])
    assert faults(checkpoint=Signer(ours.origin, bytes(32)).sign(str(ours))) == [("other_key", None)]
    theirs = Checkpoint("other", ours.size, ours.root)
    assert faults(checkpoint=Signer("other", bytes(32)).sign(str(theirs))) == [("rewritten", None)]


def test_a_later_key_cannot_rewrite_what_an_earlier_one_handed_over(state_home):
    write(2)
    with Record() as record:
        (first,) = record.public_keys()
        record.rotate(by="dana")
        assert verified(key=first).key_is_trusted and not verified().key_is_trusted
        forge(state_home, 2, b"coder", b"other")
        leaves = b"".join(leaf_hash(body) for (body,) in sql(state_home, "SELECT body FROM entries ORDER BY seq"))
        with record.recorder.reading() as store:
            head = signers.head_of(store.seals.latest())
            signer = signers.current_signer(store.keys, head)
    rewritten = Checkpoint(head.checkpoint.origin, 3, Tree(lambda level, number: leaves).root(3))
    sql(state_home, "UPDATE tiles SET hashes = ?", leaves)
    sql(state_home, "UPDATE seal SET checkpoint = ?", signer.sign(str(rewritten)).encode())
    assert faults(key=first) == [("rewritten", None)]


def test_an_entry_of_an_unknown_kind_is_a_fault_even_with_a_good_mac(state_home):
    with Gate() as gate:
        gate.check(*LS)
        forge(state_home, 1, b'"decision"', b'"prophecy"')
    assert faults() == [("unreadable", 1)]


def test_the_gaps_of_a_record_and_of_its_bundle_add_up(state_home, gatepost):
    damage_before_sealing(state_home, 3, "DELETE FROM entries WHERE seq < 3")
    damage_before_sealing(state_home, 2, "DELETE FROM entries WHERE seq = 5")
    gatepost("record", "acknowledge", "--why", "a bad disk"), gatepost("export", "out")
    assert verified().lost == verify_bundle("out", verified().key).lost == 3


def test_only_the_first_faults_are_reported(state_home):
    write(70)
    sql(state_home, "DELETE FROM entries WHERE seq % 2 = 1")
    assert faults() == [("deleted", seq) for seq in range(1, 2 * MOST_FAULTS, 2)]


@pytest.mark.parametrize(("moved_by", "is_sealed"), [(7, True), (8, False)])
def test_a_hole_is_sealed_over_only_up_to_a_limit(state_home, monkeypatch, moved_by, is_sealed):
    monkeypatch.setattr(sealing, "BATCH", 2)
    monkeypatch.setattr(sealing, "_WIDEST_HOLE", 8)
    write(1)
    damage_before_sealing(state_home, 1, f"UPDATE entries SET seq = seq + {moved_by} WHERE seq = 2")
    with nullcontext() if is_sealed else pytest.raises(StoreError, match="missing after entry 1"):
        checkpoint()
    assert faults()[0] == ("void" if is_sealed else "deleted", 2)
