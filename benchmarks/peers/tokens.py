"""Verifying a token five delegations deep, beside attenu-guard and Tenuo. Times are medians.

Every chain is a root and five delegations, each with a tool, a numeric limit and an expiry. Each contender starts from
the token's text, except in the rows that hand Tenuo its chain already decoded. A cold row empties Gatepost's cache
before every token. Rows without a proof check no revocation either, for any contender.
"""

import time

import nacl.signing

from benchmarks.harness import Row, installed, take_turns
from gatepost import Authority, Gate, Limit, SigningKey
from gatepost.authority.tokens import verify
from gatepost.record.entry import now

attenu_guard, tenuo = installed("attenu_guard"), installed("tenuo")

DEPTH = 5
ROWS = (
    ("Verify a token 5 deep, cold", "cold", "attenu-guard", 2),
    ("The same, narrowed offline each time", "cold offline", "attenu-guard", 2),
    ("Verify a token 5 deep, cold", "cold", "Tenuo", None),
    ("The same, narrowed offline each time", "cold offline", "Tenuo", None),
    ("Verify a token seen before", "seen", "Tenuo, decoded", 2),
    ("The same, with the holder's proof", "proof", "Tenuo, with proof", None),
    ("`accept`: also replay, revocation and the record", "accept", "Tenuo, with proof", None),
)


def ours(gate, count):
    def authority(level):
        return Authority(tools=["crm_read"], arguments={"rows": Limit(max=5000 - level)}, ttl=3600 - 10 * level)

    keys, trusted = [SigningKey.generate() for _ in range(DEPTH + 1)], frozenset([gate.public_key])
    grant = gate.grant("root", authority(0))
    offline = grant.token(keys[0].public)
    for level in range(1, DEPTH + 1):
        grant = grant.delegate(f"agent{level}", authority(level))
        offline = offline.narrow(f"agent{level}", authority(level), keys[level - 1], to=keys[level].public)
    issued = grant.token(keys[-1].public)
    presentations = [offline.present(keys[-1], "crm") for _ in range(count)]
    proof = presentations[0].rpartition("~")[2]

    def seen(token=offline):
        # A new string each time, as from a socket: Python remembers the hash of an old one.
        return verify.verify(str(token).encode().decode(), trusted, now())

    def cold(token):
        verify.read.cache_clear()
        seen(token)

    return {
        "cold": lambda: cold(issued),
        "cold offline": lambda: cold(offline),
        "seen": seen,
        "proof": lambda: verify.verify_proof(proof, seen(), "crm", now()),
        "accept": lambda: gate.accept(presentations.pop(), audience="crm"),
    }


def attenu():
    from attenu_guard import wire

    def authority(level):
        limit = attenu_guard.RowLimit(5000 - level)
        return attenu_guard.Authority(scopes={"crm.read"}, ceilings=[limit], ttl=3600 - 10 * level)

    guard, signer = attenu_guard.Guard.issue("root", authority(0), max_depth=DEPTH + 1), wire.Ed25519Signer.generate()
    for level in range(1, DEPTH + 1):
        guard = guard.delegate(f"agent{level}", authority(level), task="read")
    tokens, verifier = wire.serialize_chain(guard, signer), wire.Ed25519Verifier(signer.public_bytes_raw())
    return {"attenu-guard": lambda: wire.load(tokens, verifier)}


def warrants():
    def limited(builder, level):
        builder = builder.capability("crm_read", rows=tenuo.Range(max=5000 - level))
        return builder.holder(keys[level + 1].public_key).ttl(3600 - 10 * level)

    keys = [tenuo.SigningKey.generate() for _ in range(DEPTH + 2)]
    chain = [limited(tenuo.Warrant.mint_builder(), 0).mint(keys[0])]
    for level in range(1, DEPTH + 1):
        chain.append(limited(chain[-1].grant_builder(), level).grant(keys[level]))
    authorizer, text = tenuo.Authorizer(trusted_roots=[keys[0].public_key]), tenuo.encode_warrant_stack(chain)
    call = ("crm_read", {"rows": 10})
    proof = bytes(chain[-1].sign(keys[-1], *call, int(time.time())))
    return {
        "Tenuo": lambda: authorizer.verify_chain(tenuo.decode_warrant_stack_base64(text)),
        "Tenuo, decoded": lambda: authorizer.verify_chain(chain),
        "Tenuo, with proof": lambda: authorizer.check_chain(chain, *call, proof),
    }


def floor():
    key = nacl.signing.SigningKey.generate()
    signed = key.sign(b"token")
    return {"floor": lambda: key.verify_key.verify(signed)}


def rows(options):
    count = options.sized(400, 20)
    with Gate(policy={}) as gate:
        works = ours(gate, count) | (attenu() if attenu_guard else {}) | (warrants() if tenuo else {}) | floor()
        times = take_turns({name: lambda _, work=work: work() for name, work in works.items()}, range(count), turn=10)
    for work, mine, peer, target in ROWS:
        against = {"peer_name": peer, "peer": times.median(peer), "target": target}
        yield Row(work, times.median(mine), **against, floor_name="one Ed25519 check", floor=times.median("floor"))
