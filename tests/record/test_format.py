"""The published vectors, and a verifier that follows `docs/record-format.md` and shares no code with Gatepost."""

import json
import re
from base64 import b64decode
from hashlib import blake2b, sha256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PublicKey
from record_support import loan_case, write

from gatepost import Gate
from gatepost.record.evidence import Record, verify_bundle
from gatepost.record.key import Key
from gatepost.record.proof.notes import Signer, split
from gatepost.record.proof.tree import Tree, leaf_hash

from support import ROOT

PAGE = (ROOT / "docs/record-format.md").read_text()
BUNDLE = ROOT / "docs/vectors/case.bundle"
KEYS = re.findall(r"^gatepost/0+\+.*", PAGE, re.MULTILINE)


def signed_lines(note, key):
    name, key_id, data = key.split("+", 2)
    assert sha256(name.encode() + b"\n" + b64decode(data)).hexdigest()[:8] == key_id
    text, line = note.rsplit("\n\n", 1)
    dash, signer, signature = line.split()
    assert (dash, signer, b64decode(signature)[:4].hex()) == ("\u2014", name, key_id)
    Ed25519PublicKey.from_public_bytes(b64decode(data)[1:]).verify(b64decode(signature)[4:], f"{text}\n".encode())
    return text.split("\n")


def root_from(entry, index, size, proof):
    if size == 1:
        assert not proof
        return sha256(b"\x00" + entry).digest()
    left = max(2**power for power in range(64) if 2**power < size)
    if index < left:
        return sha256(b"\x01" + root_from(entry, index, left, proof[:-1]) + b64decode(proof[-1])).digest()
    return sha256(b"\x01" + b64decode(proof[-1]) + root_from(entry, index - left, size - left, proof[:-1])).digest()


def independently_verified(data, trusted):
    header, *entries, manifest = map(json.loads, data.rstrip(b"\n").split(b"\n"))
    keys = [header["first_key"]]
    for handover in header["handovers"]:
        title, key, *_ = signed_lines(handover, keys[-1])
        assert title == "gatepost handover v1"
        keys.append(key)
    origin, size, root = signed_lines(header["checkpoint"], keys[-1])
    assert trusted in keys and all(key.startswith(f"{origin}+") for key in keys)
    for line in entries:
        assert 1 <= line["seq"] <= int(size)
        assert root_from(line["entry"].encode(), line["seq"] - 1, int(size), line["proof"]) == b64decode(root)
        assert "kept" not in line or sha256(line["kept"].encode()).hexdigest() == json.loads(line["entry"])["kept"]
    listed = "".join(f"{line['seq']}{' kept' * ('kept' in line)}\n" for line in entries)
    expected = ["gatepost bundle v1", origin, size, root, str(len(entries)), sha256(listed.encode()).hexdigest()]
    assert signed_lines(manifest["note"], keys[-1])[:6] == expected
    return [line["seq"] for line in entries]


def test_the_published_roots():
    vectors = re.findall(r"\| `([a-e]+)` \| `(\w{64})`", PAGE)
    tree = Tree(lambda level, number: b"".join(leaf_hash(letter.encode()) for letter in "abcde"))
    assert len(vectors) == 4 and all(tree.root(len(letters)).hex() == root for letters, root in vectors)


def test_the_published_macs_and_digests():
    key = Key(bytes(range(32)))
    published = re.findall(r"^\| [^|]+ \| `([0-9a-f]+)` \|$", PAGE.partition("as the record's key:")[2], re.MULTILINE)
    assert published == [key.mac(b"abc").hex(), key.shared.hex(), key.digest(b"abc").hex(), key.id]
    assert key.shared == blake2b(key=key.secret, digest_size=32, person=b"gatepost shared").digest()
    of_an_agent = Key(bytes(32), key.shared)
    assert of_an_agent.digest(b"abc") == key.digest(b"abc") and of_an_agent.mac(b"abc") != key.mac(b"abc")


def test_the_published_keys_and_checkpoint():
    signers = [Signer("gatepost/0000000000000000", bytes([byte]) * 32) for byte in (1, 2)]
    note = json.loads(BUNDLE.read_bytes().splitlines()[0])["checkpoint"]
    assert [str(signer.public) for signer in signers] == KEYS
    assert signers[1].sign(split(note)[0]) == note and note in PAGE


@pytest.mark.parametrize("key", KEYS)
def test_the_published_bundle(key):
    assert independently_verified(BUNDLE.read_bytes(), key) == [1, 2, 4, 5]
    assert (verify_bundle(BUNDLE, key).sealed, verify_bundle(BUNDLE, key).values) == (4, 1)
    with pytest.raises(AssertionError):
        independently_verified(BUNDLE.read_bytes().replace(b"dana", b"dave"), key)


def test_what_is_exported_today_follows_the_page():
    write(300)
    with Gate() as gate, Record() as record:
        loan_case(gate, "APP-1", why="gepr\u00fcft\u2028")
        record.rotate(by="dana")
        record.export("all.bundle")
        assert independently_verified(Path("all.bundle").read_bytes(), record.public_keys()[0]) == [*range(1, 309)]
