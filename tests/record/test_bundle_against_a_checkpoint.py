"""An auditor who has a bundle, a public key and an earlier checkpoint, and no way into the store."""

import shutil

import pytest

from gatepost import Gate
from gatepost.model.errors import GatepostError
from gatepost.record.evidence import Record, Selection, VerificationError, verify_bundle


def grow(folder, *tools):
    """Gives the checkpoint after each call."""
    with Gate(state_dir=folder) as gate:
        return [gate.check(tool, {}).allowed and Record(gate.recorder).checkpoint() for tool in tools]


def export(folder, path, **selection):
    with Record(folder) as record:
        record.export(path, Selection(**selection))
        return path, record.public_keys()[0]


def test_a_bundle_extends_each_earlier_checkpoint(tmp_path):
    kept = grow(tmp_path / "state", *["look"] * 21)
    bundle = export(tmp_path / "state", tmp_path / "all.bundle")
    assert [verify_bundle(*bundle, checkpoint=each).extends for each in kept] == list(range(1, 22))


@pytest.mark.parametrize(("afterwards", "code"), [(1, "cut"), (2, "rewritten"), (7, "rewritten")])
def test_a_record_that_the_keys_holder_rewrote_is_caught(tmp_path, afterwards, code):
    grow(tmp_path / "true", "look", "look", "look")
    shutil.copytree(tmp_path / "true", tmp_path / "rewritten")
    kept = grow(tmp_path / "true", "embarrassing", "look")[-1]
    grow(tmp_path / "rewritten", *["look"] * afterwards)
    bundle = export(tmp_path / "rewritten", tmp_path / "all.bundle")
    assert verify_bundle(*bundle).sealed == 3 + afterwards
    with pytest.raises(VerificationError) as caught:
        verify_bundle(*bundle, checkpoint=kept)
    assert [fault.code for fault in caught.value.faults] == [code]


def test_a_bundle_that_cannot_be_compared_does_not_pass(tmp_path):
    kept = grow(tmp_path / "state", "look", "pay")[0]
    with pytest.raises(GatepostError, match="lacks entry 1"):
        verify_bundle(*export(tmp_path / "state", tmp_path / "pay.bundle", tool="pay"), checkpoint=kept)
