"""Tokens that were altered, or signed by hand to say what the library would not."""

import base64
import json
import re
import string
import time
from fnmatch import fnmatchcase
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from gate_support import project  # noqa: F401
from hypothesis import given, settings
from hypothesis import strategies as st

from gatepost import Authority, AuthorityError, Gate, Issuer, Limit, SigningKey
from gatepost.authority.tokens.parts import digest

SECRETS = [Ed25519PrivateKey.from_private_bytes(bytes([number]) * 32) for number in range(1, 40)]
KEYS = [SigningKey(secret) for secret in SECRETS]
ALL = Authority(tools="*")
FAR = 2**62
PAGE = (Path(__file__).parents[2] / "docs" / "tokens.md").read_text()


def encoded(data):
    data = data if isinstance(data, bytes) else json.dumps(data, separators=(",", ":")).encode()
    return base64.urlsafe_b64encode(data).decode().rstrip("=")


def signed(kind, signer, header=None, **payload):
    """Written from the published format, without the library."""
    text = f"{encoded(header or {'alg': 'Ed25519', 'typ': f'gatepost-{kind}-v1'})}.{encoded(payload)}"
    return f"{text}.{encoded(SECRETS[signer].sign(text.encode()))}"


def narrowed(token, signer, **changes):
    payload = {"after": digest(str(token)), "holder": KEYS[signer + 1].public, "expires": FAR, "name": "a"}
    return f"{token}~{signed('narrowing', signer, **payload | {'terms': {'tools': ['*'], 'hand_on': ['*']}} | changes)}"


def shown(token, signer, /, **changes):
    payload = {"token": digest(str(token)), "audience": "crm", "time": time.time_ns() // 1000, "nonce": ""}
    return f"{token}~{signed('proof', signer, **payload | changes)}"


def outcome(gate, presentation, **options):
    try:
        gate.accept(presentation, audience="crm", **options)
    except AuthorityError as error:
        return error.code
    return "accepted"


@pytest.fixture
def gate():
    with Gate() as gate:
        yield gate


@pytest.fixture
def token(gate):
    return gate.grant("lead", ALL).token(KEYS[0].public)


def test_a_weak_key_that_anyone_can_sign_for_holds_nothing(gate):
    identity = b"\1" + bytes(31)
    token = gate.grant("lead", ALL).token(encoded(identity))
    forged = f"{shown(token, 0).rpartition('.')[0]}.{encoded(identity + bytes(32))}"
    assert outcome(gate, forged) == "bad_signature"


def test_the_published_vector(gate, monkeypatch):
    vector = dict(re.findall(r"^(grant|narrowing|proof|status) +(eyJ\S+)$", PAGE, re.MULTILINE))
    for (kind, part), signer in zip(vector.items(), (0, 1, 2, 0), strict=True):
        assert signed(kind, signer, **json.loads(base64.urlsafe_b64decode(part.split(".")[1] + "=="))) == part
    monkeypatch.setattr(time, "time_ns", lambda: 1_800_000_000 * 10**9)
    issuer = Issuer(KEYS[0].public, status=lambda token: vector["status"])
    grant = gate.accept("~".join(list(vector.values())[:3]), audience="crm", trust=issuer)
    assert f"`{grant.agent}`" in PAGE and f"`{grant.id}`" in PAGE
    assert grant.check("crm_read", {}).allowed and not grant.permits("crm_export")


def test_any_altered_byte_is_refused(gate, token):
    whole, letters = shown(narrowed(token, 0), 1), string.ascii_letters + string.digits + "-_.~= "
    for index, letter in enumerate(whole):
        # The last letter of a segment has spare bits, which a lax decoder ignores.
        ends_segment = whole[index + 1 : index + 2] in ("", ".", "~")
        others = letters.replace(letter, "")
        for other in (*(others if ends_segment else others[index % len(others)]), ""):
            assert outcome(gate, whole[:index] + other + whole[index + 1 :]) != "accepted"
    assert outcome(gate, whole) == "accepted"


def test_links_cannot_be_dropped_reordered_or_spliced(gate, token):
    whole = narrowed(narrowed(token, 0), 1)
    root, one, two = whole.split("~")
    other_root = gate.grant("other", ALL).token(KEYS[0].public)
    other_one = narrowed(token, 0, name="b")
    for parts in ([root], [root, one], [root, two], [root, two, one], [root, one, one, two]):
        assert outcome(gate, shown("~".join(parts), 2)) == "bad_signature"
    for spliced in (f"{other_root}~{one}~{two}", f"{other_one}~{two}"):
        assert outcome(gate, shown(spliced, 2)) == "chain_broken"
    assert outcome(gate, shown(whole, 2, token=digest(other_one))) == "chain_broken"
    assert outcome(gate, shown(f"{one}~{two}", 2)) == "token_malformed"
    assert outcome(gate, shown(whole, 2)) == "accepted"


@pytest.mark.parametrize(
    "header",
    [
        {"alg": "none", "typ": "gatepost-narrowing-v1"},
        {"alg": "HS256", "typ": "gatepost-narrowing-v1"},
        {"alg": "Ed25519", "typ": "gatepost-narrowing-v2"},
        {"alg": "Ed25519", "typ": "gatepost-proof-v1"},
        {"alg": "Ed25519", "typ": "gatepost-narrowing-v1", "b64": False, "crit": ["b64"]},
    ],
)
def test_the_header_is_pinned(gate, token, header):
    assert outcome(gate, shown(narrowed(token, 0, header=header), 1)) == "token_malformed"


ODD_TERMS = [
    {"max_calls": -1},
    {"max_calls": 10**30},
    {"max_calls": True},
    {"max_depth": -1},
    {"max_total": {"amount": "NaN"}},
    {"max_total": {"amount": "-5"}},
    {"max_total": {"amount": "²"}},
    {"max_total": {"amount": "1e999999"}},
    {"max_total": {"." * 500: "1"}},
    {"max_total": {"amount": " 5"}},
    {"max_total": {"pay..amount": "1"}},
    {"max_total": {"a." * 9 + "a": "1"}},
    {"rates": {"*": [0, 1]}},
    {"rates": {"*": [1, 0]}},
    {"rates": {"*": [1, 2**70]}},
    {"arguments": {"amount": {"max": "NaN"}}},
    {"arguments": {"path": {"paths": [""]}}},
    {"arguments": {"path": {"paths": "$HOME"}}},
    {"arguments": {"url": {"hosts": ["https://a.example/"]}}},
    {"effects": {"write": ["~root"]}},
    {"effects": {"write": ["/a", "b"]}},
    {"effects": {"write": ["/\x1b[2J"]}},
    {"effects": {"hosts": ["a" * 1025]}},
    {"effects": {"opaque": ["\x1b[2J"]}},
    {"tools": ["*a" * 5000]},
    {"tools": ["\x1b[2J"]},
    {"tools": ["\ud800"]},
    {"unlimited": True},
]
ODD_FIELDS = [{"name": "a/b"}, {"name": ""}, {"grant": "0" * 12}, {"holder": "x"}, {"expires": -1}]


@pytest.mark.parametrize("change", [*({"terms": terms} for terms in ODD_TERMS), *ODD_FIELDS])
def test_an_odd_link_is_refused_though_it_is_signed(gate, token, change):
    assert outcome(gate, shown(narrowed(token, 0, **change), 1)) == "token_malformed"


@pytest.mark.parametrize(
    "terms",
    [
        {"max_total": {"a." * 8 + "a": "0"}},
        {"max_total": {f"field{number}": "1" for number in range(256)}},
        {"rates": {"*": [1, 1]}},
        {"effects": {"write": ["~", "~/notes"]}},
        {"tools": ["a" * 1024]},
    ],
)
def test_a_link_at_the_edge_of_what_is_sound_is_accepted(gate, token, terms):
    assert outcome(gate, shown(narrowed(token, 0, terms=terms), 1)) == "accepted"


@pytest.mark.parametrize(
    "limits, code", [({"max_depth": 0}, "depth_exceeded"), ({"hand_on": []}, "delegation_not_granted")]
)
def test_signing_by_hand_escapes_no_limit_on_delegation(gate, limits, code):
    token = gate.grant("lead", Authority(tools="*", **limits)).token(KEYS[0].public)
    assert outcome(gate, shown(narrowed(token, 0), 1)) == code


def test_signing_by_hand_does_not_outlive_the_token(gate, token):
    child = gate.accept(shown(narrowed(token, 0, expires=FAR), 1), audience="crm")
    assert child.chain.expires == gate.accept(shown(token, 0), audience="crm").chain.expires < FAR


def test_limits_on_size_and_depth(gate, token):
    assert outcome(gate, "a" * 10**7) == "token_too_large"
    many = {"max_total": {f"field{number}": "1" for number in range(257)}}
    assert outcome(gate, shown(narrowed(token, 0, terms=many), 1)) == "token_too_large"
    many = {"max_total": {"amount": "1"}, "rates": {f"tool{number}": [1, 1] for number in range(256)}}
    assert outcome(gate, shown(narrowed(token, 0, terms=many), 1)) == "token_too_large"
    for signer in range(32):
        token = narrowed(token, signer)
    assert outcome(gate, shown(token, 32)) == "accepted"
    assert outcome(gate, shown(narrowed(token, 32), 33)) == "depth_exceeded"
    assert outcome(gate, shown(f"{token}~not-even-read", 33)) == "depth_exceeded"


def test_a_trusted_issuer_cannot_claim_a_local_grant(gate):
    local = gate.grant("lead", Authority(tools="*", max_calls=1))
    terms = {"tools": ["*"], "hand_on": ["*"], "max_calls": 1}
    link = {"grant": local.id, "agent": "lead", "expires": FAR, "terms": [terms]}
    trust = Issuer(KEYS[0].public, unsafe_ignore_revocation=True)

    def forged(*links, issuer=KEYS[0].public):
        return shown(signed("grant", 0, issuer=issuer, holder=KEYS[1].public, expires=FAR, links=links), 1)

    child = link | {"grant": "0" * 12, "agent": "lead/a"}
    assert outcome(gate, forged(link, child), trust=trust) == "accepted"
    for odd in ({"grant": local.id}, {"grant": "a:b"}, {"expires": 2**63}, {"agent": "boss/a"}, {"agent": "lead/*"}):
        assert outcome(gate, forged(link, child | odd), trust=trust) == "token_malformed"
    with gate.accept(forged(link), audience="crm", trust=trust) as foreign:
        assert foreign.check("pay", {}).allowed
    assert local.check("pay", {}).allowed
    assert outcome(gate, forged(link, issuer=gate.public_key), trust=trust) == "bad_signature"
    for links in ([], [link, link], [link | {"terms": []}], [link, link | {"grant": "0" * 12, "agent": "other/a"}]):
        assert outcome(gate, forged(*links), trust=trust) == "token_malformed"


TOOLS = ["crm_read", "crm_export", "pay"]
PATTERNS = st.lists(st.sampled_from([*TOOLS, "crm_*", "*"]), min_size=1, max_size=3)
AUTHORITIES = st.builds(
    Authority,
    tools=PATTERNS,
    hand_on=st.none() | PATTERNS,
    arguments=st.dictionaries(st.just("amount"), st.builds(Limit, max=st.integers(0, 100))),
    max_calls=st.none() | st.integers(0, 6),
    ttl=st.none() | st.integers(600, 9000),
)


@settings(max_examples=40)
@given(st.lists(AUTHORITIES, min_size=2, max_size=5))
def test_a_narrowed_token_permits_what_every_link_does_and_no_more(gate, authorities):
    token = gate.grant("lead", authorities[0], renew=True).token(KEYS[0].public)
    for index, authority in enumerate(authorities[1:]):
        parent = gate.accept(token.present(KEYS[index], "crm"), audience="crm")
        token = token.narrow("child", authority, KEYS[index], to=KEYS[index + 1].public)
    grant = gate.accept(token.present(KEYS[len(authorities) - 1], "crm"), audience="crm")
    assert grant.chain.expires <= parent.chain.expires
    handed = [each.hand_on or each.tools for each in authorities[:-1]] + [authorities[-1].tools]
    most = min((limit.max for each in authorities for limit in each.arguments.values()), default=999)
    left = min((each.max_calls for each in authorities if each.max_calls is not None), default=999)
    for tool in TOOLS:
        for amount in (101, 50, 0):
            named = all(any(fnmatchcase(tool, pattern) for pattern in patterns) for patterns in handed)
            expected = named and amount <= most and left > 0
            assert grant.check(tool, {"amount": amount}).allowed == expected
            left -= expected
