"""The speed and memory benchmarks. `scripts/bench` runs them."""

from pathlib import Path

ROOT = Path(__file__).absolute().parent.parent
PEERS = ROOT / ".tools/peers"
