"""Starting a program: finding its reader, and what that reader is given.

Invariant: a program's effects list all that it reads, writes, deletes, contacts and starts, or one of them is
opaque. An authority that limits effects depends on that, so a program is opaque unless registered as `complete`.
"""

import pkgutil
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from importlib import import_module

from msgspec import Struct

from gatepost.model.effects import KINDS, git, packages, resources, system
from gatepost.model.effects.flow import Opaque, OperateGate, Start
from gatepost.model.paths import is_glob, name_matches
from gatepost.model.values import UNKNOWN, Traced, coming_from, derived, join, like, sources_of, unknown
from gatepost.read import programs
from gatepost.read.programs.options import OnlyHelp, Options, Parsed
from gatepost.read.reading import Reading
from gatepost.read.steering import steers_programs

Environment = Mapping[str, str]
"""The variables that the call itself exported. Any other is unknown."""

SOURCED = "<sourced>"
"""The key under which an environment holds the content of the unseen files that its shell has sourced."""

_FAMILIES = {family.__name__ for family in (git, packages, resources, system)}
_PURPOSES = {OperateGate, *(kind for kind in KINDS.values() if kind.__module__ in _FAMILIES)}
"""Effects that say what a command is for. That it reads, writes or connects does not."""


def printed(env: Environment) -> str:
    """What a listing of every variable shows."""
    return unknown(coming_from("environment"), env.get(SOURCED, ""))


class Run(Struct, eq=False):
    """One program being started. `args` follow its name; all are values in the sense of `model.values`."""

    reading: Reading
    name: str
    args: Sequence[str]
    stdin: str
    env: Environment
    first: int
    """How many effects came before its own."""

    def spawn(self, argv: Sequence[str], *, stdin: str | None = None, env: Environment | None = None) -> str:
        """Start another program, by default with this one's input and variables, and return what it prints."""
        with self.reading.nested():
            return start(self.reading, argv, self.stdin if stdin is None else stdin, self.env if env is None else env)

    def shell(self, script: str, *, stdin: str | None = None, env: Environment | None = None) -> str:
        """Hand `script` to `sh -c`."""
        return self.spawn(("sh", "-c", "--", script), stdin=stdin, env=env)

    def input(self, path: str) -> str:
        """The content of a file operand, where `-` is standard input."""
        return self.stdin if path in ("-", "/dev/stdin") else self.reading.read(path)

    def inputs(self, paths: Sequence[str]) -> str:
        """The content of these file operands in turn, or standard input if there is none."""
        if not paths:
            return self.stdin
        return self.input(paths[0]) if len(paths) == 1 else join(map(self.input, paths))

    def parse(self, options: Options, args: Sequence[str] | None = None) -> Parsed:
        """Parse by a spec that lists all harmless options too, so that any other makes the program opaque."""
        parsed = options.parse(self.args if args is None else args)
        if not options.covers(parsed):
            self.opaque()
        return parsed

    def opaque(self, subcommand: str = "") -> None:
        """Say that the program does things that its reader does not list."""
        effects = self.reading.effects
        is_explained = len(effects) > self.first and type(effects[-1]) in _PURPOSES and not _steers(self.env)
        self.reading.emit(Opaque(f"{self.name} {subcommand}" if subcommand else self.name, (), is_explained))


Reader = Callable[[Run], str | None]
"""Emits a program's effects and returns what it prints; `None` for output made in some way from its input."""

SCRIPT = "#!"
"""The name under which the reader of an executable script is registered."""

_READERS: dict[str, Reader] = {}
_LOADED: dict[str, Reader] = {}
"""The readers whose modules have run to their end, which another thread may still be waiting for."""
_EVERYDAY = ("printing", "text", "files", "find", "editors", "xargs")
_COMPLETE: set[str] = set()
_SYSTEM_FOLDERS = frozenset({"", "/bin", "/sbin", "/usr/bin", "/usr/sbin", "/usr/local/bin", "/opt/homebrew/bin"})
_MOST_VARIABLES = 64
"""More are taken to steer a program, and not looked through for each command, so that time stays linear."""
_PROJECT_SCRIPTS = frozenset({"manage.py", "artisan", "gradlew", "mvnw", "terraform", "kubectl", "helm", "gatepost"})
# Names that are no other program's subcommand, and names that are none once an option follows.
_ONLY_PROGRAMS = frozenset("kubectl helm terraform psql dropdb redis-cli artisan rails wp drush gcloud sudo".split())
_WITH_OPTIONS = frozenset({"rm", "sh", "bash", "zsh", "mysql"})
_ALSO_SUBCOMMANDS = frozenset("init shutdown reboot halt kill del erase format install migrate".split())
_EXPLAINS = frozenset({"tldr", "cheat", "apropos", "howdoi", "explain", "cowsay", "figlet"})
_INSTALLERS = frozenset("pip pipx uv uvx poetry pdm npm npx pnpm yarn bun bunx".split())
_DEEPEST_WRAPPED = 12
_VERSION_SUFFIX = re.compile(r"(?<=[a-z])-?\d[\d.]*$|\.exe$|\.(?<=^mkfs\.).*")


def program(*names: str, complete: bool = False) -> Callable[[Reader], Reader]:
    """Register the reader of these programs. `python` also serves `python3.12`, and `mkfs` serves `mkfs.ext4`.

    `complete`: the reader emits every effect, or itself says when the program is opaque.
    """
    if complete:
        _COMPLETE.update(names)

    def register(reader: Reader) -> Reader:
        for name in names:
            if _READERS.setdefault(name, reader) is not reader:
                raise ValueError(f"two readers claim the program {name}")
        return reader

    return register


@cache
def readers() -> Mapping[str, Reader]:
    for module in pkgutil.walk_packages(programs.__path__, f"{programs.__name__}."):
        import_module(module.name)
    _LOADED.update(_READERS)
    return _READERS


@cache
def _everyday_readers(for_git: bool) -> Mapping[str, Reader]:
    """A hook starts a process for each call, and most calls need only these."""
    names: Sequence[str] = _EVERYDAY
    if for_git:
        names = [module.name for module in pkgutil.iter_modules([f"{programs.__path__[0]}/vcs"], "vcs.")]
    modules = {import_module(f"{programs.__name__}.{name}").__name__ for name in names}
    found = {name: reader for name, reader in _READERS.copy().items() if reader.__module__ in modules}
    _LOADED.update(found)
    return found


def start(reading: Reading, argv: Sequence[str], stdin: str, env: Environment) -> str:
    """Read the start of a program, and return what it prints."""
    if not argv:
        return ""
    reading.spend()
    name = argv[0]
    if reading.list_programs:
        reading.emit(Start(name.rpartition("/")[2], tuple(map(str, argv[1:]))))
    reader = _LOADED.get(name) or _everyday_readers(name == "git").get(name) or readers().get(name)
    if reader is None:
        name, reader, complete = _find(reading, name)
    else:
        complete = name in _COMPLETE
    run = Run(reading, name, argv[1:], stdin, env, len(reading.effects))
    try:
        output = reader(run)
    except OnlyHelp:
        # Among other arguments, `--help` may be the value of an option that the reader does not list.
        output, complete = UNKNOWN, complete and len(argv) == 2
    if (not complete or (env and _steers(env))) and not _has_opaque(reading, run.first):
        run.opaque()
    if output is None:
        return derived(stdin) if type(stdin) is Traced else UNKNOWN
    return output


def _steers(env: Environment) -> bool:
    return len(env) > _MOST_VARIABLES or any(map(steers_programs, env))


def _has_opaque(reading: Reading, first: int) -> bool:
    """Whether an effect from `first` on is opaque here and now."""
    for effect in reading.effects[first:]:
        if type(effect) is Opaque and effect.saved == reading.saved and effect.machine == reading.machine:
            return True
    return False


def reader_name(command: str) -> str | None:
    """The name under which a program given by any path or version is registered."""
    # Letter case is ignored because macOS finds `RM` as `rm`.
    name = command.rpartition("/")[2].lower()
    if name in _LOADED or name in readers():
        return name
    name = _VERSION_SUFFIX.sub("", name[-64:])
    return name if name in _READERS else None


def _find(reading: Reading, command: str) -> tuple[str, Reader, bool]:
    """The name and reader of a program given by a path or with a version, and whether that reader is complete."""
    known = readers()
    if "/" in command:
        if scripts := reading.script(command):
            copied = _copied_program(scripts[0])
            return (copied, known[copied], False) if copied else (command, known[SCRIPT], True)
        command = like(command, reading.links.get(reading.resolve(command), command))
    folder, _, base = command.rpartition("/")
    if folder in ("/etc/init.d", "/etc/rc.d"):
        return base, lambda run: run.spawn(["service", base, *run.args]), False
    name = reader_name(base)
    if name and (_is_installed(folder) or name in _PROJECT_SCRIPTS):
        return base.lower(), known[name], name in _COMPLETE and folder in _SYSTEM_FOLDERS
    if is_glob(base) and "/" in command:
        reading.spend(16)
        if name := next((name for name in ("rm", "sh", *known) if name_matches(base, name)), None):
            return name, known[name], False
    return like(command, base), unlisted, True


def _copied_program(content: str) -> str | None:
    """The installed program that a file is a copy of."""
    for source in sources_of(content) if content == UNKNOWN else ():
        if source.kind == "file" and source.name.rpartition("/")[0] in _SYSTEM_FOLDERS:
            return reader_name(source.name)
    return None


def _is_installed(folder: str) -> bool:
    """`./init` is the project's own program, whatever the system's `init` does."""
    return not folder or folder.startswith(("/", UNKNOWN)) or folder.endswith("bin")


def unlisted(run: Run) -> str | None:
    is_named = not run.name.startswith(UNKNOWN)
    run.reading.emit(Opaque(run.name) if is_named else Opaque("a command", sources_of(run.name)))
    # Only a Python takes these, whatever it is called: `$PYTHON`, or `{sys.executable}` in a notebook.
    if tuple(run.args[:3]) == ("-m", "pip", "install"):
        return run.spawn(run.args[1:])
    if is_named:
        return _wrapped(run)
    # A variable before a program is empty or a wrapper, as in `$SUDO rm`.
    wraps = bool(run.args) and run.args[0] in readers()
    if (not wraps or run.args[0] == "install") and (installer := _installer_named(run)):
        return run.spawn((*installer, *run.args))
    return run.spawn(run.args) if wraps else None


def _installer_named(run: Run) -> list[str]:
    """The command that a variable such as `$PIP`, `$NPM_BIN` or `$UV_PIP_INSTALL` is named for."""
    variables = (source.name for source in sources_of(run.name) if source.kind == "variable")
    words = [word.rstrip("0123456789") for name in variables for word in name.lower().split("_")]
    installer = [word for word in words if word in _INSTALLERS]
    return installer + ["install"] * ("install" in words) if installer else []


def _wrapped(run: Run) -> str | None:
    """No list holds every wrapper. A program that is given what can only be another's command line starts it."""
    args = run.args
    # A line of prose starts with a capital or a short word.
    if len(run.name) < 4 or not run.name.islower() or run.name in _EXPLAINS:
        return None
    for at, word in enumerate(args[:_DEEPEST_WRAPPED]):
        name = word.rpartition("/")[2]
        if name not in _READERS and name not in _ONLY_PROGRAMS:
            continue
        following = args[at + 1] if at + 1 < len(args) else ""
        after_dashes = at and args[at - 1] == "--" and word in _READERS and word not in _ALSO_SUBCOMMANDS
        if following and (after_dashes or name in _ONLY_PROGRAMS or (name in _WITH_OPTIONS and following[0] == "-")):
            with run.reading.guessing():
                return run.spawn([name, *args[at + 1 + (following == "--") :]])
    return None
