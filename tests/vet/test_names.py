"""Names here are only strings: none is installed or looked up."""

import json
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from gatepost.model.errors import GatepostError
from gatepost.vet.names import ECOSYSTEMS, is_popular, lookalike
from gatepost.vet.names.likeness import intended
from gatepost.vet.names.popular import Popular, popular, shipped_path
from gatepost.vet.names.refresh import FEWEST_NAMES, refresh

from support import lines

LOOKALIKES = """
    pypi reqeusts requests
    pypi requesys requests
    pypi colourama colorama
    pypi colorramma colorama
    pypi yfinace yfinance
    pypi tensofliw tensorflow
    pypi jeIlyfish jellyfish
    pypi b0to3 boto3
    pypi setup-tools setuptools
    pypi python3-dateutil python-dateutil
    pypi dateutil-python python-dateutil
    pypi python-flask flask
    pypi python-mongo pymongo
    pypi urllib4 urllib3
    pypi numpy-dev numpy
    pypi numpyofficial numpy
    pypi urllb urllib3
    pypi reqeusts-toolkit requests
    pypi tkinter tkinter (standard library)
    pypi telnet telnetlib (standard library)
    npm crossenv cross-env
    npm cross-env.js cross-env
    npm mongose mongoose
    npm loadsh lodash
    npm lodashs lodash
    npm electorn electron
    npm nodemailer-js nodemailer
    npm node-fabric fabric
    npm mongose-js mongoose
    npm ffmepg ffmpeg (a well-known project)
    npm node-wireshark wireshark (a well-known project)
    npm rnoment moment
    npm React react
    npm types-node @types/node
    npm @typse/node @types/node
    npm @anguler/anything @angular/anything
"""


@pytest.mark.parametrize("row", lines(LOOKALIKES))
def test_a_lookalike_gives_the_intended_name(row):
    ecosystem, name, meant = row.split(" ", 2)
    assert lookalike(ecosystem, name) == meant


@pytest.mark.parametrize(
    "row",
    lines("""
        pypi requests
        pypi Python_Dateutil
        pypi django-sms
        pypi flask-acme-billing
        pypi acme
        npm left-pad
        npm @types/nodee
        npm @acme/lodash
        npm react-acme-grid
        crates reqeusts
    """),
)
def test_popular_names_plugins_and_a_scopes_own_packages_pass(row):
    assert lookalike(*row.split()) is None


def test_names_are_compared_as_their_registry_does():
    assert is_popular("pypi", "Ruamel.YAML")
    assert is_popular("npm", "JSONStream")
    assert not is_popular("npm", "Lodash")


@pytest.mark.parametrize("ecosystem", ECOSYSTEMS)
def test_under_one_in_a_hundred_real_names_outside_the_list_is_flagged(ecosystem):
    ranked = popular(ecosystem).ranked
    head, tail = Popular(ecosystem, "\n".join(ranked[:10_000])), ranked[10_000:]
    assert sum(bool(intended(head, name)) for name in tail) < len(tail) / 100


@pytest.mark.parametrize("ecosystem", ECOSYSTEMS)
def test_a_swap_in_a_very_popular_name_is_found(ecosystem):
    chance = random.Random(0)
    for name in [name for name in popular(ecosystem).ranked[:300] if name.isalpha() and len(name) > 5]:
        at = chance.randrange(len(name) - 1)
        typo = name[:at] + name[at + 1] + name[at] + name[at + 2 :]
        assert is_popular(ecosystem, typo) or lookalike(ecosystem, typo), typo


@given(st.sampled_from(ECOSYSTEMS), st.text("@/-._aelsj1İ\n", max_size=12) | st.text(max_size=300))
def test_any_text_gets_an_answer(ecosystem, name):
    assert lookalike(ecosystem, name) != name


@pytest.mark.parametrize("ecosystem", ECOSYSTEMS)
def test_a_shipped_list_gives_its_source_date_and_licence(ecosystem):
    header = Path(shipped_path(ecosystem)).read_text().splitlines()[:3]
    assert [line.partition(":")[0] for line in header] == ["# source", "# date", "# licence"]


NAMES = ["Acme_Widgets", *(f"filler{number}" for number in range(FEWEST_NAMES))]
LISTS = {
    "lines": ("\ufeff# ours\r\n\r\n" + " \r\n".join(NAMES)).encode(),
    "utf-16": "\n".join(NAMES).encode("utf-16"),
    "rows": json.dumps({"rows": [{"project": name, "download_count": 1} for name in NAMES]}).encode(),
    "array": json.dumps(NAMES).encode(),
    "csv": ("Downloads,Project\n" + "".join(f'1,"{name}"\n' for name in NAMES)).encode(),
    "semicolons": (" Downloads ; Project ;\r\n" + "".join(f"1;{name};\r\n;;\r\n" for name in NAMES)).encode(),
    "tabs": ("Project\tDownloads\n" + "".join(f"{name}\t1,000\n" for name in NAMES)).encode("utf-16"),
    "module": f"export const top = {NAMES!r}".encode(),
}


@pytest.mark.parametrize("form", LISTS)
def test_a_refreshed_list_takes_the_place_of_the_shipped_one(form, tmp_path):
    assert lookalike("pypi", "acme-widgtes") is None
    (tmp_path / "list").write_bytes(LISTS[form])
    assert refresh("pypi", [str(tmp_path / "list")]) == len(NAMES)
    assert lookalike("pypi", "acme-widgtes") == "acme-widgets"
    assert not is_popular("pypi", "requests")


@pytest.mark.parametrize("content", [b"", b"requests\nflask", b"<html>Not here</html>", b'{"rows": 1}', b"[", b"\x80"])
def test_a_wrong_file_leaves_the_list_as_it_was(content, tmp_path):
    (tmp_path / "list").write_bytes(content)
    with pytest.raises(GatepostError, match="names"):
        refresh("pypi", [str(tmp_path / "list")])
    assert lookalike("pypi", "reqeusts") == "requests"
