"""Every limit on input, in one place. Each sits well above real use; passing one is a refusal with a reason."""

MAX_CALL_CHARACTERS = 32 * 1024 * 1024
"""All the text of one call's arguments."""

MAX_ARGUMENT_DEPTH = 64
"""Lists and objects inside one another."""

MAX_SYNTAX_DEPTH = 48
"""Shell constructs inside one another: groups, loops, substitutions."""

MAX_CODE_DEPTH = 24
"""Code that starts other code: wrappers, `sh -c`, `eval`, scripts, functions."""

BASE_STEPS = 20_000
"""Commands followed through loops and functions. A call gets one more for each character of code it holds."""

MAX_VALUE_CHARACTERS = 2 * MAX_CALL_CHARACTERS
"""A value built while reading, such as a variable that doubles itself."""

MAX_FILE_BYTES = 8 * 1024 * 1024
"""A file read from disk in order to judge a call."""

MAX_DELEGATION_DEPTH = 32
"""Grants below a root grant."""

MAX_NUMBER_DIGITS = 64
"""Of a number that a limit, a budget or an envelope reads, on either side of its point."""

MAX_CLOCK_SKEW = 300 * 1_000_000
"""In microseconds, how far ahead of this clock a thing may be dated. Beyond that, one of the two clocks was wrong."""

LEASE_SECONDS = 0.25
"""How long a server trusts a key that it has looked up, and an agent a server's word that nothing stops it."""
