"""The look-alike check beside guarddog's. Times are medians of CPU time. Names are only strings: none is looked up.

The timed names are the documented look-alikes, which the check was fitted to, or real names if `--names` gives some.
"""

import subprocess
import time
import tomllib
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks import PEERS, ROOT, inputs
from benchmarks.harness import Row, Took, take_turns
from benchmarks.processes import over_stdio
from gatepost.vet.names import ECOSYSTEMS, is_popular, lookalike
from gatepost.vet.names.likeness import intended
from gatepost.vet.names.popular import Popular, popular

DOCUMENTED = tomllib.loads((ROOT / "benchmarks/lookalikes.toml").read_text())
GUARDDOG = [PEERS / "guarddog/bin/python", "-I", Path(__file__).with_name("guarddog_names.py")]
LISTED, SAMPLE = 10_000, 20_000


def share(check, names):
    return f"{sum(bool(check(name)) for name in names) / len(names):.2%} of {len(names):,}"


def accuracy(ecosystem, documented, real, guarddog):
    ours, ranked = partial(lookalike, ecosystem), popular(ecosystem).ranked
    given_the_first = partial(intended, Popular(ecosystem, "\n".join(ranked[:LISTED])))
    found = share(ours, documented) + (f"; guarddog {share(guarddog, documented)}" if guarddog else "")
    yield Row(f"Documented look-alikes found, {ecosystem}", note=found)
    yield Row(f"Real names outside the list flagged, {ecosystem}", note=share(ours, real))
    yield Row(f"The list past {LISTED:,} flagged, {ecosystem}", note=share(given_the_first, ranked[LISTED:]))


def measure(options, ecosystem, exchange):
    def ask(name):
        return exchange(f"{ecosystem} {name}\n".encode()).split()

    documented, real = " ".join(DOCUMENTED[ecosystem].values()).split(), []
    if options.names:
        listed = Path(options.names, f"{ecosystem}.txt").read_text().split()
        real = inputs.shuffled((name for name in listed if not is_popular(ecosystem, name)), options.seed)[:SAMPLE]
    contenders = {"ours": partial(lookalike, ecosystem), "peer": exchange and (lambda name: Took(ask(name)[0]))}
    timed = (real or inputs.shuffled(documented, options.seed))[: options.sized(60, 20)]
    times = take_turns(contenders, timed, turn=5, clock=time.process_time)
    against = {"peer_name": "guarddog", "peer": times.median("peer"), "target": 100}
    yield Row(f"Look-alike name check, {ecosystem}", times.median("ours"), **against)
    if real:
        yield from accuracy(ecosystem, documented, real, exchange and (lambda name: int(ask(name)[1])))


def rows(options):
    with ExitStack() as stack:
        exchange = over_stdio(stack, GUARDDOG, stderr=subprocess.DEVNULL)[0] if GUARDDOG[0].exists() else None
        for ecosystem in ECOSYSTEMS:
            yield from measure(options, ecosystem, exchange)
