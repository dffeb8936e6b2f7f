"""The process that a host starts for every tool call. It hands the call on, and prints the answer or a refusal.

It also runs as a script under `python -I -S`, so it imports only what is built in, and nothing of Gatepost's.
Because it judges nothing itself, it can still refuse when what does judge is broken, dead or stuck.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import marshal
import os
import sys

TAKEN, FAILED, REFUSED, END = b"+", b"!", b"\n", b"\0"
"""A reply is `TAKEN` at once, then `FAILED` and why, or the host's JSON with any `REFUSED` and why, and then `END`."""

AFTER, WAKE, EXIT_2 = "--after", "--wake", "--exit-2"

SECONDS, IDLE_SECONDS = 25.0, 600.0
MAX_INPUT_BYTES = 256 * 1024 * 1024
LOCK_DESCRIPTOR = 3

_TAKING_SECONDS = 2.0
_MOST_SECONDS = 50.0
"""Less than the host is told to wait, after which it may let the call run."""
_PRE_TOOL_USE = (
    '{"hookSpecificOutput": '
    '{"hookEventName": "PreToolUse", "permissionDecision": "deny", "permissionDecisionReason": WHY}}'
)
_REFUSALS = {
    "claude-code": _PRE_TOOL_USE,
    "codex": _PRE_TOOL_USE,
    "gemini": '{"decision": "deny", "reason": WHY}',
    "cursor": '{"permission": "deny", "user_message": WHY, "agent_message": WHY}',
}


class Failure(Exception):
    """There is no verdict, and its text says why."""


def hook(arguments: list[str]) -> int:
    """`HOST` and at most one option. With `AFTER` or `WAKE` no call waits, so a failure must not disturb the agent."""
    if not arguments or arguments[0] not in _REFUSALS or arguments[1:] not in ([], [AFTER], [WAKE], [EXIT_2]):
        # Every host takes this status, with a message, for a refusal.
        print(f"gatepost: use `gatepost hook HOST`, where HOST is one of {', '.join(_REFUSALS)}", file=sys.stderr)
        return 2
    try:
        output, _, refusal = _verdict(arguments[0], only_wake=WAKE in arguments).partition(REFUSED)
    except BaseException as error:
        from _json import encode_basestring_ascii as quoted

        why = str(error) if isinstance(error, Failure) else f"{type(error).__name__}: {error}"
        if AFTER in arguments or WAKE in arguments:
            print(f"gatepost: {'the outcome was not recorded: ' * (AFTER in arguments)}{why}", file=sys.stderr)
            return 0
        why = f"Gatepost could not check this call, so it did not run: {why}\nAsk the person to run `gatepost doctor`."
        output = _REFUSALS[arguments[0]].replace("WHY", quoted(why)).encode()
        refusal = why.encode(errors="replace")
    sys.stdout.buffer.write(output)
    if refusal and EXIT_2 in arguments:
        sys.stderr.buffer.write(refusal)
        sys.stderr.flush()
        return 2
    return 0


def _verdict(host: str, *, only_wake: bool) -> bytes:
    seconds, idle = _seconds("GATEPOST_HOOK_TIMEOUT", SECONDS), _seconds("GATEPOST_HOOK_IDLE", IDLE_SECONDS)
    seconds = min(seconds or SECONDS, _MOST_SECONDS)

    def give_up(number: int, frame: object) -> None:
        raise Failure(f"there was no verdict within {seconds:g} seconds" if number == _signal.SIGALRM else "stopped")

    for number in (_signal.SIGALRM, _signal.SIGTERM):
        _signal.signal(number, give_up)
    _signal.setitimer(_signal.ITIMER_REAL, seconds)
    try:
        payload = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
        if len(payload) > MAX_INPUT_BYTES:
            raise Failure(f"its input is over {MAX_INPUT_BYTES // 2**20} MB")
        try:
            here = os.getcwd()
        except OSError:
            here = "/"  # The agent has deleted its folder, and must be able to leave it.
        request = b"" if only_wake else marshal.dumps((host, payload, here, dict(os.environb), seconds))
        address = resident_address()
        reply = _ask_resident(address, request) if idle else None
        if reply is None and idle and _start_resident(address, idle):
            reply = _ask_resident(address, request)
        if reply is None:
            reply = _ask_new_process(request) if request else b""
    finally:
        _signal.setitimer(_signal.ITIMER_REAL, 0)
    if reply.startswith(FAILED):
        raise Failure(reply[1:].decode(errors="replace"))
    return reply


def _seconds(variable: str, default: float) -> float:
    text = os.environ.get(variable, "").strip()
    if text and not text.replace(".", "", 1).isdecimal():
        raise Failure(f"{variable} must be a number of seconds")
    return float(text) if text else default


def resident_address() -> str:
    """The socket in the state folder. Each installation, version and sandbox has its own."""
    state = os.environ.get("GATEPOST_HOME")
    if not state:
        usual = "~/Library/Application Support" if sys.platform == "darwin" else "~/.local/state"
        state = f"{os.environ.get('XDG_STATE_HOME', '').strip() or usual}/gatepost"
    status = os.stat(__file__)
    # A container that shares the folder sees other files and another network.
    spaces = [os.readlink(path) for path in ("/proc/self/ns/mnt", "/proc/self/ns/net") if os.path.islink(path)]
    version = ascii((os.path.dirname(sys.executable), sys.hexversion, status.st_ino, status.st_mtime_ns, spaces))
    name = int.from_bytes(version.encode()) % (2**61 - 1)
    return os.path.abspath(f"{os.path.expanduser(state)}/hooks/{name:x}.socket")


def is_own_user(connection: _socket.socket) -> bool:
    """Whether the other end belongs to this user. Both platforms' structures have the id in the same place."""
    level, option = (_socket.SOL_SOCKET, _socket.SO_PEERCRED) if sys.platform == "linux" else (0, 1)  # LOCAL_PEERCRED
    return int.from_bytes(connection.getsockopt(level, option, 128)[4:8], sys.byteorder) == os.geteuid()


def read_all(connection: _socket.socket) -> bytes:
    return b"".join(iter(lambda: connection.recv(1 << 16), b""))


def _enter_folder_of(address: str) -> str:
    """An address may have only about 100 bytes, so the socket is named from its own folder."""
    os.chdir(os.path.dirname(address))
    status = os.stat(".")
    if status.st_uid != os.geteuid() or status.st_mode & 0o077:
        raise PermissionError("the folder is not private")
    return os.path.basename(address)


def _ask_resident(address: str, request: bytes) -> bytes | None:
    """`None` if no resident process took the call, so that nothing has been decided. No request only wakes it."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.settimeout(_TAKING_SECONDS)
        connection.connect(_enter_folder_of(address))
        if not request:
            connection.close()
            return b""
        is_taken = is_own_user(connection) and _hand_over(connection, request)
    except OSError:
        is_taken = False
    try:
        return _reply(connection) if is_taken else None
    finally:
        connection.close()


def _ask_new_process(request: bytes) -> bytes:
    ours, theirs = _socket.socketpair()
    process = _spawn(["--once"], theirs.fileno())
    theirs.close()
    try:
        _hand_over(ours, request)
        reply = _reply(ours)
    except BaseException:
        os.kill(process, _signal.SIGKILL)
        raise
    os.waitpid(process, 0)
    return reply


def _hand_over(connection: _socket.socket, request: bytes) -> bool:
    connection.sendall(request)
    connection.shutdown(_socket.SHUT_WR)
    return connection.recv(1) == TAKEN


def _reply(connection: _socket.socket) -> bytes:
    connection.settimeout(None)
    reply = read_all(connection)
    if not reply.endswith(END):
        raise Failure("the process that was checking it ended")
    return reply[:-1]


def _start_resident(address: str, idle: float) -> bool:
    """Of several hooks, the one that gets the lock opens the socket, and hands both to the new process."""
    import fcntl

    try:
        os.makedirs(os.path.dirname(address), 0o700, exist_ok=True)
        name = _enter_folder_of(address)
        with open(f"{name}.pid", "a", opener=lambda path, flags: os.open(path, flags, 0o600)) as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            if not os.fstat(lock.fileno()).st_nlink:
                return False  # The last one removed it as it ended.
            if os.path.lexists(name):
                os.unlink(name)
            listener = _socket.socket(_socket.AF_UNIX)
            listener.bind(name)
            os.chmod(name, 0o600)
            listener.listen(128)
            lock.truncate(0)
            lock.write(str(_spawn(["--resident", address, str(idle)], listener.fileno(), lock.fileno())))
            listener.close()
    except OSError:
        return False  # Without one, calls are only slower.
    return True


def _spawn(arguments: list[str], connection: int, lock: int | None = None) -> int:
    """This file in a session of its own, with the socket as standard input and none of the host's pipes."""
    actions: list[tuple[object, ...]] = [(os.POSIX_SPAWN_DUP2, connection, 0)]
    actions += [(os.POSIX_SPAWN_OPEN, descriptor, os.devnull, os.O_WRONLY, 0) for descriptor in (1, 2)]
    if lock is not None:
        os.set_inheritable(lock, True)
        actions.append((os.POSIX_SPAWN_DUP2, lock, LOCK_DESCRIPTOR))
    command = [sys.executable, "-I", "-S", __file__, *arguments]
    try:
        return os.posix_spawn(sys.executable, command, os.environ, file_actions=actions, setsid=True)
    except NotImplementedError:  # Conda's Python lacks that. A group of its own also escapes the host's signals.
        return os.posix_spawn(sys.executable, command, os.environ, file_actions=actions, setpgroup=0)


def _judge(arguments: list[str]) -> None:
    """Become the process that `_spawn` asked for."""
    try:
        import site

        os.chdir("/")
        site.main()
        if (installed_in := os.path.normpath(f"{__file__}/../../../..")) not in sys.path:
            sys.path.insert(0, installed_in)  # As after `pip install --user` or `--target`.
        from gatepost.hosts.coding import resident, worker
    except Exception as error:
        os.write(0, TAKEN + FAILED + f"it cannot be loaded: {error!r}".encode(errors="replace") + END)
        sys.stdin.buffer.read()
        return
    if arguments[0] == "--once":
        worker.serve_once()
    else:
        resident.serve(arguments[1], float(arguments[2]))


if __name__ == "__main__":
    if sys.argv[1:2] in (["--once"], ["--resident"]):
        _judge(sys.argv[1:])
    else:
        status = hook(sys.argv[1:])
        sys.stdout.flush()
        os._exit(status)  # Tidying up would take a tenth of the whole run.
