"""Runs in guarddog's environment. For each line `ECOSYSTEM NAME`, prints its CPU time and whether it is flagged."""

import importlib
import socket
import sys
import time


def refuse(*args, **options):
    raise OSError("this benchmark uses no network")


if __name__ == "__main__":
    socket.getaddrinfo = refuse  # guarddog tries to download newer lists when it is imported.
    pypi, npm = (importlib.import_module(f"guarddog.analyzer.metadata.{n}.typosquatting") for n in ("pypi", "npm"))
    detectors = {"pypi": pypi.PypiTyposquatDetector(), "npm": npm.NPMTyposquatDetector()}
    for ecosystem, name in map(str.split, sys.stdin):
        began = time.process_time()
        found = detectors[ecosystem].get_typosquatted_package(name)
        print(time.process_time() - began, int(bool(found)), flush=True)
