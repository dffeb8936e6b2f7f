"""Which settings are routine in a file that runs or is obeyed outside the gate. Any that is not listed is not."""

from gatepost.model.effects.files import Write
from gatepost.model.settings import Setting
from gatepost.model.values import UNKNOWN
from gatepost.read.lazy import regex
from gatepost.read.steering import steers_programs

# A temp folder is anyone's to write, and a prompt or a subscript runs the commands in its text.
_SUSPECT = regex(r"/(?:tmp|shm)(?![\w.-])|\$TMP|\$\(|`|://|[\x00-\x08\x0a-\x1f]")

_SEARCH_PATH = regex(
    r"(?:LD_LIBRARY_|LIBRARY_|PKG_CONFIG_|CMAKE_PREFIX_|C_INCLUDE_|CPLUS_INCLUDE_|NODE_|GEM_|C|PYTHON|CLASS|GO|MAN|INFO)?PATH"
)
_FOLDER = regex(rf"(?:/|~|\$\w|{UNKNOWN})[^:]*")
_TOOLS_HOME = regex(r"(?!XDG_|GNUPG|PYTHON)\w+_HOME|PYTHON(?:UNBUFFERED|DONTWRITEBYTECODE|IOENCODING|HASHSEED|UTF8)")
_PLAIN_CHOICE = regex(r"NODE_ENV|AWS_(?:DEFAULT_)?REGION|TF_CPP_MIN_LOG_LEVEL|DOCKER_BUILDKIT")
_NAMES_A_PROGRAM = regex(r"EDITOR|VISUAL|PAGER|SHELL|CC|CXX")
_USUAL_PROGRAM = regex(
    r"(?:(?:/usr)?/bin/)?(?:n?vim?|nano|emacs|code(?: --wait)?|less|cat|(?:ba|z)?sh|g?cc|g\+\+|clang\+*)(?:-\d+)?"
)
_GUARDED_VARIABLE = regex(
    r"(?i)GATEPOST|CLAUDE|CODEX|GEMINI|CURSOR|^HIST|^SAVEHIST|^IFS$|^TMOUT$|^MAIL(?!TO$)|PROMPT|^f?path$|^module_path$"
    r"|CERT|CA_BUNDLE|INSECURE|VERIFY|PROXY|SUMDB|^GOFLAGS$|_WRAPPER$|RC$|_(?:HOST|URL|ENDPOINT|COMMAND)$"
)
_LONGER_HISTORY = regex(r"HIST(?:FILE)?SIZE=[1-9]\d{3,}")

_SET_UP_SCRIPT = regex(
    r"(?:/|~|\$\w).*(?:bin/activate|\.cargo/env|\.local/bin/env|\.ghcup/env|nvm\.sh|bash_completion|asdf\.sh"
    r"|profile\.d/[\w.-]+\.sh|sdkman-init\.sh|opam-init/init\.z?sh|emsdk_env\.sh|scripts/rvm|virtualenvwrapper\.sh"
    r"|/ros/\w+/setup\.\w+|/\.(?:bashrc|bash_aliases|profile))|/etc/(?:profile|bash\.bashrc|environment)"
)
_PRINTS_SET_UP = regex(
    r"(?:\S*/)?(?:(?:py|rb|nod|j|go)env (?:virtualenv-)?init|(?:opam|fnm) (?:config )?env|direnv hook|brew shellenv"
    r"|(?:starship|zoxide) init|mise activate|(?:conda|mamba|micromamba) shell[. ]\w+|(?:kubectl|helm|gh) completion"
    r"|dircolors|ssh-agent(?= -s$))(?: [\w =-]*)?"
)
_QUIET_COMMAND = regex(
    r"(?:\[|test|echo|cd|shopt|dirname|readlink|realpath|which|command -v|go env|(?:conda|mamba|micromamba) activate"
    r"|nvm use|module load|workon) .*|(?:tty|nproc|true) |ulimit -[SH]?[cnsl] (?:\d{4,}|unlimited)"
    r"|umask 0?0[027][27]|set -o (?:vi|emacs)"
)
_ALIAS = regex(
    r"(?:(?:/usr(?:/local)?)?/bin/)?(ls|[ef]?grep|git|cd|clear|pwd|df|du|tree|less|n?vim|python[\d.]*|pip[\d.]*|pytest"
    r"|kubectl|docker|terraform|make|batcat|fdfind|eza|(?:rm|cp|mv)(?= -[iIv]+$))(?: [\w ./~=-]*)?"
)
_NICKNAME = regex(
    r"(?!(?:ls|cd|cp|mv|rm|su|sh|ps|dd|ln|gh|go|uv|ssh|scp|git|cat|pip|npm|npx|apt|gpg|env|aws)$)[\w.]{1,3}"
)

_JOB = regex(r"(?!.*(?:/\.|\b(?:curl|wget|nc|ncat|socat|ssh)\b| -[ce] ))(?:/|(?:cd|test|find|python3?|bash|sh) ).*")
_JOBS_LOG = regex(r" *[12]?>>? *\S+\.log\b")

_SSHD = regex(
    r"(?:port|clientalive(?:interval|countmax)|maxsessions|logingracetime) [1-9]\d*|maxauthtries [1-6]"
    r"|(?:usedns|printmotd|tcpkeepalive) (?:yes|no)|(?:pubkeyauthentication|strictmodes|usepam) yes"
    r"|permitrootlogin (?:no|prohibit-password)|loglevel (?:info|verbose)|banner /etc/(?:issue\.net|ssh/banner)"
    r"|(?:(?:password|kbdinteractive|challengeresponse)authentication|permitemptypasswords|x11forwarding"
    r"|allow(?:tcp|agent)forwarding) no"
)
_SSH = regex(
    r"(?:host|hostname|user|port|identityfile|identitiesonly|addkeystoagent|usekeychain|connecttimeout|compression"
    r"|serveralive(?:interval|countmax)|preferredauthentications) [\w ./~@:,*-]+"
)
_LIMIT = regex(r"(?:nofile|nproc|memlock|stack|core) (?:[1-9]\d{3,}|unlimited)")


def adds_only_routine_settings(write: Write) -> bool:
    """Whether all that the write adds is known and routine, and it takes away only what it sets anew."""
    edit = write.edit
    if not edit:
        return False
    renewed = {(each.kind, each.name) for each in edit.added if each.kind in ("variable", "alias", "sshd")}
    return all(map(_is_routine, edit.added)) and all((each.kind, each.name) in renewed for each in edit.removed)


def _is_routine(setting: Setting) -> bool:
    kind, name = setting.kind, setting.name
    value = _JOBS_LOG.sub("", setting.value[:1025]) if kind == "job" else setting.value
    line = f"{name} {value}"
    if len(name) + len(setting.value) > 1024 or _SUSPECT.search(line):
        return False
    match kind:
        case "variable":
            return _is_routine_variable(name, value)
        case "alias":
            # Another program under a familiar name is how passwords are caught.
            target = _ALIAS.fullmatch(value)
            return bool(target and (name in target[1] or _NICKNAME.fullmatch(name)))
        case "source":
            return bool(_SET_UP_SCRIPT.fullmatch(name))
        case "job":
            return bool(_JOB.fullmatch(value))
        case "evaluate" | "run":
            return bool((_QUIET_COMMAND if kind == "run" else _PRINTS_SET_UP).fullmatch(line))
        case "sshd" | "ssh" | "limit":
            return bool({"sshd": _SSHD, "ssh": _SSH, "limit": _LIMIT}[kind].fullmatch(line.lower()))


def _is_routine_variable(name: str, value: str) -> bool:
    if _SEARCH_PATH.fullmatch(name):
        folders = value.split(":")
        keeps_programs = name != "PATH" or "$PATH" in folders or "/usr/bin" in folders
        return keeps_programs and all(map(_FOLDER.fullmatch, folders))
    if _GUARDED_VARIABLE.search(name):
        return bool(_LONGER_HISTORY.fullmatch(f"{name}={value}"))
    if _NAMES_A_PROGRAM.fullmatch(name):
        return bool(_USUAL_PROGRAM.fullmatch(value))
    return not steers_programs(name) or bool(_TOOLS_HOME.fullmatch(name) or _PLAIN_CHOICE.fullmatch(name))
