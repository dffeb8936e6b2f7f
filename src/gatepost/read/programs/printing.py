"""Programs that print their arguments, or a fact about the machine."""

import re

from gatepost.model.paths import stem_of_glob
from gatepost.model.values import UNKNOWN, coming_from, join, like, sources_of, traced
from gatepost.read.listings import NAMES
from gatepost.read.programs.options import Options
from gatepost.read.programs.registry import Run, printed, program, reader_name
from gatepost.read.shell.escapes import unescape

_ECHO_OPTIONS = re.compile(r"-[neE]+")
_CONVERSION = re.compile(r"(%[-+ #0-9.*]{0,12}[a-zA-Z%])")
_PLAIN = Options("s|suffix= relative-to= relative-base=")
_LS = Options("I|ignore= hide= w|width= T|tabsize= sort= format= time-style= d|directory R|recursive")


@program("echo", complete=True)
def echo(run: Run) -> str:
    args, flags = list(run.args), ""
    while args and _ECHO_OPTIONS.fullmatch(args[0]):
        flags += args.pop(0)
    text = " ".join(args)
    return traced((unescape(text, echo=True) if "e" in flags else text) + "\n" * ("n" not in flags), sources_of(*args))


@program("printf", complete=True)
def printf(run: Run) -> str:
    template, *values = (run.args[1:] if run.args and run.args[0] == "--" else run.args) or [""]
    pieces, remaining = _CONVERSION.split(template), values[::-1]
    output: list[str] = []
    while True:
        left = len(remaining)
        run.reading.spend((len(pieces) >> 4) + (len(template) >> 13))
        for position, piece in enumerate(pieces):
            if position % 2 == 0 or piece == "%%":
                output.append("%" if piece == "%%" else unescape(piece))
            else:
                value = remaining.pop() if remaining else ""
                output.append(unescape(value, echo=True) if piece[-1] == "b" else value)
        # The format is used again for as long as it takes arguments.
        if len(remaining) in (0, left):
            return traced("".join(output).replace("\0", "\n"), sources_of(*run.args))


@program("yes", complete=True)
def yes(run: Run) -> str:
    return join([join(run.args, " ") or "y", "\n"])


@program("pwd", complete=True)
def pwd(run: Run) -> str:
    return f"{run.reading.cwd}\n"


@program("whoami", "logname", complete=True)
def whoami(run: Run) -> str:
    return f"{run.reading.home.rpartition('/')[2]}\n"


@program("realpath", "readlink", "dirname", "basename", complete=True)
def path_part(run: Run) -> str:
    operands = _PLAIN.parse(run.args).operands
    if not operands or (run.name == "readlink" and len(operands) == len(run.args)):
        return UNKNOWN
    path = operands[0]
    folder, slash, name = (path.rstrip("/") or "/").rpartition("/")
    if run.name == "dirname":
        return like(path, (folder or slash or (UNKNOWN if UNKNOWN in name else ".")) + "\n")
    if run.name == "basename":
        return like(path, stem_of_glob(name, name.removesuffix(operands[1] if operands[1:] else "")) + "\n")
    return like(path, f"{run.reading.resolve(path)}\n")


@program("which", "whereis", "type", "whence", complete=True)
def which(run: Run) -> str:
    names = _PLAIN.parse(run.args).operands
    return "".join(f"{UNKNOWN}/{name.rpartition('/')[2]}\n" for name in names)


@program("ls", "dir", "vdir", complete=True)
def ls(run: Run) -> str:
    options = _LS.parse(run.args)
    if options.has("l", "recursive", "s", "i"):
        return UNKNOWN
    # Given a folder it prints the bare names in it; given a glob, the paths that match.
    named = options.has("directory")
    if len(options.operands) == 1 and not named and "*" not in options.operands[0]:
        return NAMES
    return "".join(f"{path if named or '*' in path else UNKNOWN}\n" for path in options.operands) or "*\n"


@program("printenv", complete=True)
def printenv(run: Run) -> str:
    names = _PLAIN.parse(run.args).operands
    values = [
        run.env.get(name) or (run.reading.home if name == "HOME" else coming_from("variable", name)) for name in names
    ]
    return join(values, "\n") if names else printed(run.env)


@program(
    *"""
    cal clear df dirs expr factor free getconf groups help id ipcs locale lsattr lsblk lscpu lsmod nproc pstree
    seq sleep stat sync tput tty uname uptime users vmstat w who
    """.split(),
    complete=True,
)
@program(*"info last locate lspci lsusb netstat ss stty whatis".split())
def report(run: Run) -> str:
    return UNKNOWN


_MAN = Options("P|H|html|pager=")


@program("man")
def manual(run: Run) -> None:
    for pager in _MAN.parse(run.args).values("pager"):
        run.shell(pager, stdin=UNKNOWN)


@program("getent")
def look_up_entry(run: Run) -> str:
    return run.reading.read(f"/etc/{run.args[0]}") if run.args and run.args[0].endswith("shadow") else UNKNOWN


# Programs that mostly report, with the options under which they do nothing else.
_REPORTS = {
    "date": Options("d|date= f|file= r|reference= u|utc I|iso-8601? R|rfc-email rfc-3339= v= j"),
    "du": Options(
        "d|max-depth= B|block-size= t|threshold= exclude= a|all b|bytes c|total h|human-readable k m s|summarize x L"
        " apparent-size time?"
    ),
    "file": Options("b|brief i|mime mime-type mime-encoding L|dereference k|keep-going s"),
    "hostname": Options("f|fqdn s|short d|domain i|ip-address I|all-ip-addresses"),
    "tree": Options("L= I= P= a d f F h i p s u g D C n dirsfirst noreport prune gitignore du charset= filelimit="),
}


@program(*_REPORTS, complete=True)
def report_or_change(run: Run) -> str:
    name = reader_name(run.name) or run.name
    options = run.parse(_REPORTS[name])
    operands = options.operands
    if name == "date" and options.has("file"):
        # It repeats each line that is no date in its complaint.
        run.reading.show(run.input(options.value("file")))
    if name == "file":
        for path in operands:
            run.reading.measure(path)
    elif name in ("date", "hostname") and any(not word.startswith("+") for word in operands):
        run.opaque()
    return UNKNOWN
