"""`sed`, `awk` and the line editors, whose scripts can write files and run commands."""

import re

from gatepost.model.effects.base import Effect
from gatepost.model.effects.files import Write
from gatepost.model.effects.flow import RemoteControl
from gatepost.model.settings import may_hold_settings
from gatepost.model.values import UNKNOWN, coming_from, derived, like, picked, sources_of, traced, unknown
from gatepost.read.lazy import regex
from gatepost.read.programs.options import Options
from gatepost.read.programs.registry import Run, program

_SED = Options(
    "e|expression= !f|file= i|I|in-place? l|line-length= n|silent|quiet E|r|regexp-extended s|separate z|null-data"
    " u|unbuffered posix sandbox follow-symlinks",
    abbreviate=True,
)
_AWK = Options("F|field-separator= v|assign= !f|file= !i|include= e|source=", permute=False)
_EDITOR = Options("c|cmd= S= u= i= t= p=")

_SED_ADDRESS = r"(?>[\d$,~+! \t]|/(?>[^/\\\n]|\\.)*+/[IM]*+|\\(?P<a>[^\n\\])(?>(?!(?P=a))[^\\\n]|\\.)*+(?P=a)?)*+"
_SED_SUBSTITUTE = r"[sy](?P<d>[^\n\\])(?P<old>(?>(?!(?P=d))[^\\]|\\.)*+)(?P=d)(?P<new>(?>(?!(?P=d))[^\\]|\\.)*+)(?P=d)"
_SED_COMMAND = regex(
    rf"[\s;{{}}]*+{_SED_ADDRESS}(?:{_SED_SUBSTITUTE}(?P<flags>[\dgpiImMe]*+)|[aic](?>[^\\\n]|\\.)*+"
    r"|#[^\n]*+|(?P<verb>[wWrRe])[ \t]*(?P<operand>[^\n]*)|[btT:][ \t]*+[^;\s]*+|[^\n])?",
    re.DOTALL,
)
_ONLY_PRINTS = regex(r"[\d,$;pdq ]*")
_PLAIN_TEXT = regex(r"[\w =:/,@%-]*")
_MASKS_VALUES = regex(r"=\\?\)?\\?\(?\.[*+]")

_AWK_REACHES_OUT = regex(f"system|getline|ARGV|SYMTAB|@|{UNKNOWN}")
_AWK_LITERAL = regex(r"""\s*BEGIN\s*\{\s*printf?\s*"([^"\\%]*+)"[\s;]*\}\s*""")
_LINE_ESCAPE = regex(r"^!(.+)", re.MULTILINE)
_AWK_VARIABLE = regex(r"[A-Za-z_]\w*=")
_AWK_TOKEN = regex(r'"(?>[^"\\\n]|\\.)*+"?|\|&?|>>?|[;{}()\n]|\$?\w+|[^\s]')


@program("sed", "gsed", complete=True)
def sed(run: Run) -> str:
    options = run.parse(_SED)
    given, paths, in_place = options.given, options.operands, "in-place" in options.given
    if in_place and paths[:1] == [""]:
        del paths[0]  # BSD sed takes the backup suffix as the next argument.
    if "expression" in given or "file" in given:
        script = "\n".join(options.values("expression"))
    else:
        script = paths.pop(0) if paths else ""
    # The last match is always the empty one at the end.
    commands = [] if _ONLY_PRINTS.fullmatch(script) else list(_SED_COMMAND.finditer(script))[:-1]
    # A backup's suffix can name another folder.
    if UNKNOWN in script or (in_place and "/" in options.value("in-place")):
        run.opaque()
    content = UNKNOWN if in_place else run.inputs(paths)
    for command in commands:
        _sed_side_effects(run, command, content)
    if not in_place:
        return picked(UNKNOWN, content) if content == UNKNOWN and not commands else _sed_output(commands, content)
    reading = run.reading
    for path in paths:
        reading.measure(path)
        before = reading.files.get(reading.names_of(path)[-1]) if reading.files else None
        first = len(reading.effects)
        reading.write(path, UNKNOWN if before is None else _sed_output(commands, before, loosely=True), inspect=False)
        _note_swaps(run, reading.effects[first:], [] if options.has("quiet", "null-data", "file") else commands)
    return ""


def _note_swaps(run: Run, effects: list[Effect], commands: list[re.Match[str]]) -> None:
    """The content that `sed -i` is taken to write is only a likeness, so its script says what changes."""
    swaps = [(command["old"] or "", command["new"] or "") for command in commands]
    plain = all(
        command[0].lstrip("; \n").startswith("s") and "e" not in command["flags"]
        for command in commands
        if command["old"]
    )
    for effect in effects:
        if type(effect) is Write and may_hold_settings(effect.path):
            from gatepost.read.settings import note_swaps

            note_swaps(run.reading, effect, swaps if plain else [])


def _sed_side_effects(run: Run, command: re.Match[str], content: str) -> None:
    verb, operand = command["verb"], command["operand"]
    if verb in ("w", "W"):
        run.reading.write(operand, unknown(content))
    elif verb in ("r", "R"):
        run.reading.show(run.input(operand))
    elif verb == "e" or "e" in (command["flags"] or ""):
        run.opaque()
        run.shell(operand or (content if verb else like(content, command["new"].replace("&", UNKNOWN))))


def _sed_output(commands: list[re.Match[str]], content: str, *, loosely: bool = False) -> str:
    """The edited text where the script only swaps plain words. `loosely` keeps text through any other edit."""
    for command in commands:
        old, new = command["old"], command["new"]
        if old and _MASKS_VALUES.search(old) and "&" not in new and "\\2" not in new:
            return derived(content)
        if old and _PLAIN_TEXT.fullmatch(old) and "&" not in new and "\\" not in new and len(content) * len(new) < 1e7:
            content = like(content, content.replace(old, new))
        elif command[0].strip() and not loosely:
            return picked(UNKNOWN, content) if not old else unknown(content)
    return content


@program("awk", "gawk", "mawk", "nawk", complete=True)
def awk(run: Run) -> str:
    options = run.parse(_AWK)
    inline = not options.has("file", "source")
    script = "".join(options.operands[:1]) if inline else "\n".join(options.values("source"))
    paths = [path for path in options.operands[inline:] if not _AWK_VARIABLE.match(path)]
    # Patterns and divisions cannot be told apart without a grammar, so this looks at the raw text.
    printing = script.partition("print")[2].replace("||", "")
    if _AWK_REACHES_OUT.search(script) or ">" in printing or "|" in printing:
        run.opaque()
    if literal := _AWK_LITERAL.fullmatch(script):
        return f"{literal[1]}\n"
    for path in options.values("file"):
        run.reading.can_see(run.input(path), run.name)
    if "inplace" in options.values("include"):
        for path in paths:
            run.reading.write(path)
        return ""
    content = run.inputs(paths)
    if "system" in script or "|" in script or ">" in script:
        _awk_side_effects(run, _AWK_TOKEN.findall(script), content)
    keeps_only_names = options.value("field-separator") == "=" and not re.search(r"\$[02-9N]|print *[;}]", script)
    if keeps_only_names and "$1" in script:
        return derived(content)
    pattern = script.partition("{")[0].strip().strip("/")
    if pattern in ("", "NR>1", "NR > 1") and "if" not in script:
        return unknown(content)
    return picked(pattern if pattern.isalnum() and pattern not in ("BEGIN", "END") else UNKNOWN, content)


def _awk_side_effects(run: Run, tokens: list[str], content: str) -> None:
    printed_from = None
    for at, token in enumerate(tokens):
        following = tokens[at + 1 : at + 17]
        if token in ("print", "printf"):
            printed_from = at + 1
        elif token in (";", "}", "\n"):
            printed_from = None
        elif token == "system" and following[:1] == ["("]:
            run.shell(_awk_text(following[1:], content), stdin=UNKNOWN)
        elif token.startswith("|") and following[:1] == ["getline"]:
            run.shell(_awk_text(tokens[at - 1 : at], content), stdin=UNKNOWN)
        elif printed_from and following and following[0].startswith('"') and token[0] in "|>":
            printed = _awk_text(tokens[printed_from : min(at, printed_from + 16)], content)
            if token[0] == "|":
                run.shell(_awk_text(following, content), stdin=printed)
            else:
                run.reading.write(_awk_text(following, content), unknown(content), append=token == ">>")
        if token.startswith('"/inet/'):
            run.reading.emit(RemoteControl(token.split("/")[4] if token.count("/") > 4 else UNKNOWN))


def _awk_text(tokens: list[str], content: str) -> str:
    """A run of strings and fields, joined as awk joins them."""
    pieces = []
    for token in tokens:
        if token[0] in ");}\n":
            break
        pieces.append(token[1:-1].replace('\\"', '"') if token[0] == '"' else UNKNOWN)
    text = "".join(pieces)
    return traced(text, sources_of(content) if UNKNOWN in text else ())


@program("vi", "vim", "nvim", "view", "ex", "ed", "nano", "pico", "emacs", "micro", "sudoedit")
def editor(run: Run) -> str:
    options = _EDITOR.parse(run.args)
    for command in (*options.values("cmd"), *(arg[1:] for arg in options.operands if arg.startswith("+"))):
        if escape := re.match(r"[:\s]*(?:silent\s*)?!(.*)", command, re.DOTALL):
            run.shell(escape[1])
    for script in run.args:
        if "system" in script or "shell-command" in script:
            from gatepost.read.scripts.others import read_plain_calls

            read_plain_calls(run.reading, script, run.name)
    for command in _LINE_ESCAPE.findall(run.stdin) if run.name in ("ed", "ex") else ():
        with run.reading.guessing():
            run.shell(command, stdin=UNKNOWN)
    paths = [path for path in options.operands if not path.startswith("+")]
    for path in paths if run.name != "view" else ():
        run.reading.write(path)
    run.opaque()
    return unknown(*(coming_from("file", run.reading.resolve(path)) for path in paths))
