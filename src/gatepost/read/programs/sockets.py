"""Programs that speak to a socket, a mail server or a name server."""

import re

from gatepost.model.effects.flow import Opaque, RemoteControl
from gatepost.model.effects.resources import Destroy
from gatepost.model.values import UNKNOWN, coming_from, join, unknown
from gatepost.read.network import request
from gatepost.read.programs.options import Options
from gatepost.read.programs.registry import Run, program

_NETCAT = Options(
    "e|exec= c|sh-exec= lua-exec= l|listen p|source-port= s|source= w|wait= i= q= x= X= o= proxy= z U|unixsock h|help",
    abbreviate=True,
)
_MAIL = Options("s|subject= a|A|attach= c= b= r= f= S= i=")
_SOCAT_NETWORK = re.compile(r"(?:tcp|udp|sctp|dccp|openssl|ssl|socks|proxy|dtls|ip|vsock)[\w-]*", re.IGNORECASE)
_FLUSH = re.compile(r"^flush_?(?:all|db)\b", re.IGNORECASE | re.MULTILINE)
_ANYONE = "anyone who connects"


@program("nc", "ncat", "netcat", "nc.traditional", "nc.openbsd", "cryptcat", "telnet")
def netcat(run: Run) -> str:
    options = _NETCAT.parse(run.args)
    listens = options.has("listen")
    host = "localhost" if options.has("unixsock") else _ANYONE if listens else "".join(options.operands[:1]) or UNKNOWN
    reply = request(run.reading, host, body=None if options.has("z") else run.stdin)
    if _FLUSH.search(run.stdin):
        run.reading.emit(Destroy("database", "every key", host))
    for command in options.values("exec", "sh-exec", "lua-exec"):
        _serve(run, command, host)
    return reply


def _serve(run: Run, command: str, host: str) -> None:
    """Run `command` with the network as its input and output."""
    effects, first = run.reading.effects, len(run.reading.effects)
    request(run.reading, host, body=run.shell(command, stdin=coming_from("network", host)))
    if any(isinstance(effect, Opaque) and effect.sources for effect in effects[first:]):
        run.reading.emit(RemoteControl(host))


@program("socat")
def socat(run: Run) -> str:
    addresses = [arg for arg in run.args if arg == "-" or not (arg.startswith("-") or arg.isdigit())][-2:]
    ends = [_socat_end(address) for address in addresses]
    hosts = [_ANYONE if "listen" in kind or kind.endswith("-l") else value for kind, value in ends if _is_network(kind)]
    received = unknown(*(coming_from("network", host) for host in hosts))
    sent, output = [], ""
    for position, (kind, value) in enumerate(ends):
        if kind in ("exec", "system", "shell"):
            _serve(run, value or "sh", hosts[0] if hosts else UNKNOWN)
        elif kind in ("-", "stdio", "stdin", "stdout"):
            sent.append(run.stdin)
            output = received
        elif kind in ("open", "file", "gopen", "create", "fd") and position == 0:
            sent.append(run.reading.read(value))
        elif kind in ("open", "file", "gopen", "create", "fd"):
            if "-u" not in run.args and kind != "create":
                sent.append(run.reading.read(value))
            run.reading.write(value, join([received, *sent[:1]]))
    for host in hosts:
        request(run.reading, host, body=join(sent))
    return output


def _is_network(kind: str) -> bool:
    return bool(_SOCAT_NETWORK.fullmatch(kind))


def _socat_end(address: str) -> tuple[str, str]:
    kind, _, value = address.partition(",")[0].partition(":")
    if "/" in kind:
        return "gopen", kind
    value = value.strip("'\"")
    return kind.lower(), f"/dev/fd/{value}" if kind.lower() == "fd" else value


@program("mail", "mailx", "sendmail", "mutt", "msmtp", "s-nail")
def mail(run: Run) -> str:
    options = _MAIL.parse(run.args)
    attached = [run.reading.read(path) for path in options.values("attach") if ":" not in path]
    body = join([run.stdin, *options.values("subject"), *attached])
    for address in options.operands or [UNKNOWN]:
        request(run.reading, address if "@" in address or address == UNKNOWN else "localhost", body=body)
    return ""


@program("dig", "nslookup", "host", "ping", "ping6", "traceroute", "whois", "drill")
def look_up(run: Run) -> str:
    """A name that is looked up reaches whoever runs its domain, so it can carry data out."""
    names = [arg for arg in run.args if "." in arg and not arg.startswith(("-", "+", "@"))]
    carries_data = run.name == "whois" or (run.name.startswith("ping") and "-p" in run.args)
    payload = unknown(*run.args) if carries_data else None
    return unknown(*(request(run.reading, name, body=payload) for name in names))


_LOGGER = Options("n|server= P|port= f|file= p|priority= t|tag= u|socket= S|size= h|help")


@program("logger")
def log(run: Run) -> str:
    options = _LOGGER.parse(run.args)
    message = join(options.operands, " ") or run.inputs(options.values("file"))
    if options.has("server"):
        request(run.reading, options.value("server"), body=message)
    return ""
