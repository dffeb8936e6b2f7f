"""Runs one part, and prints each of its rows as JSON."""

import os
import sys
from importlib import import_module

from msgspec import json

from benchmarks import isolation
from benchmarks.harness import Options

if __name__ == "__main__":
    module, options, *arguments = sys.argv[1:]
    with open(os.dup(1), "wb", buffering=0) as output:
        os.dup2(2, 1)  # Frameworks print.
        isolation.enter()
        for row in import_module(f"benchmarks.{module}").rows(json.decode(options, type=Options), *arguments):
            output.write(json.encode(row) + b"\n")
