"""Everything in the manual that is not run, and why. An entry that no page needs fails the tests."""

# By how the command starts. Each is still parsed, its extras must exist, and its `gatepost` arguments must be valid.
COMMANDS = {
    "pip install": "It would change the environment. .ci/run installs a wheel and a git URL.",
    "scripts/": "It sets up an environment, and runs the demo or these very tests.",
    "docker": "The tests have no container engine.",
    "git reset --hard": "A sample. Its scene scans it.",
}

# By page and heading, for a block that is not code. `*` is every heading.
BLOCKS = {
    ("architecture", "The path of a call"): "A diagram.",
    ("record-format", "Keys and notes"): "A grammar, which the verifier in tests/record/test_format.py follows.",
    ("record-format", "Test vectors"): "tests/record/test_format.py reads them from the page.",
    ("rules", "*"): "Samples. tests/rules judges each, and tests/cli/test_commands.py keeps the page generated.",
    ("tokens", "Test vector"): "tests/authority/test_tokens_format.py reads it from the page.",
}
