"""`gatepost.evaluate` beside rein-strands and bandit. Each sees an input once. Times are medians."""

import ast
import io
import logging
import warnings

from ahocorasick_rs import AhoCorasick

import gatepost
from benchmarks import inputs
from benchmarks.harness import Row, installed, take_turns

PLACE = {"cwd": "/home/dev/app", "home": "/home/dev"}
PYTHON_LINES = (22, 303, 2982)
KEY_PREFIXES = ("AKIA", "ghp_", "sk-", "xoxb-", "-----BEGIN")


def ours(tool, arguments):
    decision = gatepost.evaluate(tool, arguments, **PLACE)
    if decision.findings and {"internal_error", "over_limit"} & set(decision.reason_codes):
        raise SystemExit(f"not inspected: {decision.reason}")


def native_parse():
    if grammar := installed("tree_sitter_bash"):
        from tree_sitter import Language, Parser

        parser = Parser(Language(grammar.language()))
        return lambda text: parser.parse(text.encode())
    return None


def bandit():
    if not installed("bandit"):
        return None
    from bandit.core import config, manager

    scanner = manager.BanditManager(config.BanditConfig(), "file")

    def scan(text):
        scanner._parse_file("./module.py", io.BytesIO(text.encode()), ["./module.py"])
        assert not scanner.skipped

    return scan


def rows(options):
    warnings.simplefilter("ignore")
    logging.disable()
    rein, seed, seconds = installed("rein_strands"), options.seed, options.sized(2.5, 0.2)
    ours("shell", {"command": "python -c 'import os' | psql"})

    def measure(work, target, texts, call, floor_name, floor, turn, **others):
        if len(texts) <= turn:
            yield Row(work, note="not measured: too few inputs were found")
            return
        peers = {"rein-strands": rein and (lambda text: rein.evaluate(*call(text))), **others}
        contenders = {"ours": lambda text: ours(*call(text)), "floor": floor, **peers}
        times = take_turns(contenders, texts, turn=turn, seconds=seconds)
        for name in peers:
            note = f"{len(times['ours']):,} inputs"
            if name in times:
                note += f"; {times.mean(name) / times.mean('ours'):.1f}× in total time"
            against = {"peer_name": name, "peer": times.median(name), "target": None if name in others else target}
            floors = {"floor_name": floor_name, "floor": times.median("floor")}
            yield Row(work, times.median("ours"), **against, **floors, note=note)

    def written(path):
        return lambda text: ("file_write", {"path": path, "content": text})

    shell = {"this machine's scripts": inputs.commands(seed), "its manual pages": inputs.manual_commands(seed)}
    if options.calls:
        shell["the labelled calls"] = inputs.labelled_commands(options.calls, seed)
    for source, commands in shell.items():
        how = (lambda text: ("shell", {"command": text}), "tree-sitter", native_parse(), 20)
        yield from measure(f"Inspect a shell command from {source}", 2, commands, *how)
    for lines in PYTHON_LINES:
        sources, parse = inputs.python_sources(lines, seed, options.sized(200, 4)), ("ast.parse", ast.parse)
        work, turn = f"Inspect Python, about {lines:,} lines", options.sized(max(1, 200 // lines), 1)
        yield from measure(work, 5, sources, written("module.py"), *parse, turn, bandit=bandit())
        yield from measure(f"{work}, in a REPL", 5, sources, lambda text: ("python_repl", {"code": text}), *parse, turn)
    prefilter = ("a literal prefilter", AhoCorasick(KEY_PREFIXES).find_matches_as_indexes)
    yield from measure(
        "Secrets in 100 KB of text", 40, inputs.texts(100_000, seed), written("notes.txt"), *prefilter, 1
    )
