"""Programs that pack, unpack and compress. An archive carries the sources of what went into it."""

from itertools import pairwise

from gatepost.model.paths import stem_of_glob
from gatepost.model.values import UNKNOWN, derived, unknown
from gatepost.read.programs.options import Options, Parsed
from gatepost.read.programs.registry import Run, program

_TAR = Options(
    "c|create r|append u|update x|get|extract t|list f|file= C|directory= !T|files-from= !X|exclude-from= exclude="
    " b|blocking-factor= !I|use-compress-program= !to-command= !checkpoint-action= checkpoint? remove-files"
    " O|to-stdout strip-components= !transform= owner= group= mode= v|verbose z|gzip j|bzip2 J|xz zstd"
    " a|auto-compress p|preserve-permissions k|keep-old-files no-same-owner exclude-vcs wildcards",
    abbreviate=True,
)
_ZIP = Options("r|recurse-paths m|move P|password= x|exclude= i|include= !b= n= t= q j u y X 0 1 6 9")
_UNZIP = Options("d= P= x= p c l t Z v o q n j")
_COMPRESS = Options(
    "c|to-stdout|stdout d|uncompress|decompress k|keep r|recursive l|list t|test !S|suffix= o= T= f|force v|verbose"
    " q|quiet n|no-name 1|fast 2 3 4 5 6 7 8 9|best"
)
_SUFFIXES = {
    "gzip": ".gz",
    "pigz": ".gz",
    "bzip2": ".bz2",
    "xz": ".xz",
    "zstd": ".zst",
    "lz4": ".lz4",
    "compress": ".Z",
}


@program("tar", "gtar", "bsdtar", complete=True)
def tar(run: Run) -> str:
    options = run.parse(_TAR, _dashed(list(run.args)))
    reading, archive = run.reading, options.value("file", "-")
    # `host:file` is on another machine, each further folder leads on from the last, and `@` opens another archive.
    if ":" in archive or options.values("directory")[1:] or any(path.startswith("@") for path in options.operands):
        run.opaque()
    actions = [action.partition("exec=")[2] for action in options.values("checkpoint-action")]
    for command in filter(None, (*actions, *options.values("use-compress-program"))):
        run.shell(command, stdin=UNKNOWN)
    if options.has("create", "append", "update"):
        with reading.inside(options.value("directory", ".")):
            content = _packed(run, options.operands, removes=options.has("remove-files"))
        if archive == "-":
            return content
        reading.write(archive, content)
        return ""
    content = unknown(run.input(archive))
    if options.has("to-command"):
        return run.shell(options.value("to-command"), stdin=content)
    if options.has("to-stdout"):
        return content
    if options.has("extract"):
        _unpack(run, options.value("directory", "."), options.operands)
    return derived(content)


def _dashed(args: list[str]) -> list[str]:
    """`tar czf a.tgz` in the form `-c -z -f a.tgz`."""
    if not args or args[0].startswith("-"):
        return args
    rest, dashed = args[:0:-1], []
    for letter in args[0]:
        dashed += [f"-{letter}", rest.pop()] if letter in "fCTXbI" and rest else [f"-{letter}"]
    return dashed + rest[::-1]


def _packed(run: Run, paths: list[str], *, removes: bool) -> str:
    content = unknown(*(run.reading.read(path, recursive=True) for path in paths))
    for path in paths if removes else ():
        run.reading.delete(path, recursive=True, moved=True)
    return content


def _unpack(run: Run, folder: str, members: list[str]) -> None:
    for member in members or [UNKNOWN]:
        run.reading.write(f"{folder}/{member}")


@program("zip", complete=True)
@program("7z", "7za", "7zz")
def zip_files(run: Run) -> str:
    options = run.parse(_ZIP)
    operands = options.operands
    for option, command in pairwise(run.args):
        if option in ("-TT", "--unzip-command"):
            run.shell(command, stdin=UNKNOWN)
    if run.name != "zip":
        if operands[:1] not in (["a"], ["u"]):
            run.opaque()
            return UNKNOWN
        operands = operands[1:]
    content = _packed(run, operands[1:], removes=options.has("move") or "-sdel" in run.args)
    if operands[:1] in ([], ["-"]):
        return content
    run.reading.write(operands[0] if "." in operands[0] else f"{operands[0]}.zip", content)
    return ""


@program("unzip", complete=True)
def unzip(run: Run) -> str:
    options = run.parse(_UNZIP)
    content = unknown(*map(run.input, options.operands[:1]))
    if options.has("p", "c"):
        return content
    if not options.has("l", "t", "Z", "v"):
        _unpack(run, options.value("d", "."), options.operands[1:])
    return derived(content)


@program("gzip", "gunzip", "bzip2", "bunzip2", "xz", "unxz", complete=True)
@program("pigz", "zstd", "unzstd", "lz4", "compress", "uncompress")
def compress(run: Run) -> str:
    options = run.parse(_COMPRESS)
    if options.has("list", "test"):
        for path in options.operands:
            run.reading.measure(path)
        return UNKNOWN
    if options.has("stdout") or options.operands in ([], ["-"]):
        return unknown(*map(run.input, options.operands or ["-"]))
    for path in options.operands:
        content = unknown(run.reading.read(path, recursive=options.has("recursive")))
        run.reading.write(_compressed_name(run, options, path), content)
        if not options.has("keep") and "zstd" not in run.name:
            run.reading.delete(path, recursive=options.has("recursive"), moved=True)
    return ""


def _compressed_name(run: Run, options: Parsed, path: str) -> str:
    if run.name in _SUFFIXES and not options.has("decompress"):
        return options.value("o") or path + _SUFFIXES[run.name]
    return options.value("o") or stem_of_glob(path, path.rpartition(".")[0]) or path
