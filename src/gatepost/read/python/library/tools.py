"""Libraries that stand for a program, read as the command that does the same."""

import ast

from gatepost.model.values import UNKNOWN
from gatepost.read.python.library.processes import run_program
from gatepost.read.python.library.registry import Invocation, describes, known
from gatepost.read.python.values import NONE, Handle, Items, Value, text_of


def _run(call: Invocation, *argv: str, folder: str = ".") -> str:
    call.walk.unseen_call(call.node)
    return run_program(Invocation(call.walk, call.node, call.name, (), {"cwd": folder}), argv, captured=True)


def _handle(call: Invocation, kind: str, text: str) -> Value:
    call.walk.unseen_call(call.node)
    return Handle(known(kind), text)


def _words(call: Invocation) -> list[str]:
    """The command line of `owner.name(operands, option=value)`. `sh` puts the options last, and GitPython first."""
    flags: list[str] = []
    for name, value in call.keywords.items():
        if value is not False and value is not NONE and not name.startswith("_"):
            flag = f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"
            flags += [flag] if value is True else [flag, text_of(value)]
    operands = [text_of(word) for arg in call.args[2:] for word in (arg.values if type(arg) is Items else [arg])]
    return [call.text(1).replace("_", "-"), *(operands + flags if call.name == "sh.*" else flags + operands)]


@describes("sh", "*", acts=True)
def _program(call: Invocation) -> Value:
    return _run(call, *_words(call), folder=call.path(None, "_cwd", default="."))


@describes("git", "Repo Git")
def _repository(call: Invocation) -> Value:
    return _handle(call, call.name, call.reading.resolve(call.path(0, "path", "working_dir", default=".")))


@describes("git.Repo", "git", computed=True)
def _git(call: Invocation) -> Value:
    return _handle(call, "git.Git", call.path(0))


@describes("git.Git", "*", acts=True)
def _git_command(call: Invocation) -> Value:
    return _run(call, "git", *_words(call), folder=call.path(0))


@describes("docker", "from_env DockerClient")
def _docker(call: Invocation) -> Value:
    return _handle(call, "docker.DockerClient", "")


@describes("docker.DockerClient", "containers images networks volumes", computed=True)
def _docker_objects(call: Invocation) -> Value:
    return _handle(call, "docker.Collection", call.verb.removesuffix("s"))


@describes("docker.Collection", "prune", acts=True)
def _prune(call: Invocation) -> Value:
    return _run(call, "docker", call.path(0), "prune", "--force")


@describes("google.cloud.storage", "Client")
def _storage(call: Invocation) -> Value:
    return _handle(call, call.name, "")


@describes("google.cloud.storage.Client", "bucket get_bucket")
def _bucket(call: Invocation) -> Value:
    return _handle(call, "google.cloud.storage.Bucket", f"gs://{call.text(1, 'bucket_name', 'bucket_or_name')}")


@describes("google.cloud.storage.Bucket", "delete", acts=True)
def _delete_bucket(call: Invocation) -> Value:
    return _run(call, "gsutil", *(("rm", "-r") if call.is_set("force") else ("rb",)), call.path(0))


@describes("psutil", "process_iter")
def _processes(call: Invocation) -> Value:
    """Like a folder's entries, these are `*` until a condition narrows them."""
    call.walk.lists_files = True
    return Items([_handle(call, "psutil.Process", "*")], exact=False)


@describes("psutil.Process", "kill terminate", acts=True)
def _end_process(call: Invocation) -> None:
    call.walk.unseen_call(call.node)
    name = call.path(0)
    if call.walk.loops and UNKNOWN not in name:
        nodes = list(ast.walk(call.walk.loops[-1]))
        call.reading.spend(len(nodes) >> 2)
        tests = sum(type(node) in (ast.If, ast.BoolOp) for node in nodes)
        signal = "-KILL" if call.verb == "kill" else "-TERM"
        if name == "*" and not tests:
            _run(call, "kill", signal, "--", "-1")
        elif name.strip("*") and tests == 1:
            _run(call, "pkill", signal, "-f", "--", name.strip("*"))
