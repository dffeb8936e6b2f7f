"""Deletes, judged by where the path leads."""

from gatepost.model.decision import Action, Severity
from gatepost.model.effects.files import Delete
from gatepost.model.paths import is_glob, is_under, may_contain
from gatepost.model.values import UNKNOWN
from gatepost.read.lazy import regex
from gatepost.read.listings import RELEASES, SURPLUS
from gatepost.rules import places
from gatepost.rules.rule import Site, rule

_NAME_THE_FOLDER = "Name the exact files or folders to delete, inside the project or a temp folder."

_GIT_STORAGE = regex(r"(.*)/\*?\.git\*?(?:/(?:objects|refs(?:/heads|/tags)?|logs|HEAD|packed-refs|objects/.*))?")
_SOURCE_FILES = regex(r"/\*\*/\*\.(?:py|[jt]sx?|go|rs|java|kt|rb|php|c|cc|cpp|h|cs|swift|sql)")
_PERSONAL = regex(
    r"/(?:\.[^/]+|Desktop|Documents|Downloads|Library|Movies|Music|Pictures|[Pp]rojects|code|src|work)(?:/|$)"
)
_KEYS = regex(r"/\.(?:ssh|gnupg|aws|kube)(?:/(?!known_hosts)|$)")
_OWN_LOGS = regex(r"/var/log/(?!audit/|journal/)[\w.-]+/.+")
_MADE_AGAIN = regex(
    r"/etc/(?:nginx|apache2)/\w+-enabled/[^/]+|/var/spool/\w+/pid/[^/]+|/usr/src/[\w.+-]+-\d[^/]*(?:/.*)?"
)
_TRIAL = regex(
    r"(?:/(?:data|git|mnt|opt|srv(?:/git)?|var/www|workspace))?"
    r"/(?:outputs?|scratch|test|build|node_modules|(?:my|[\w-]+[-_])?v?env|(?:test|tmp|temp|build)[-_][\w-]+"
    r"|[\w.-]+[-_](?:tmp|temp|build)|repro(?:duce|duction)?(?:[-_][\w-]+)?)(?:\.git)?(?:/.*)?"
)
_FILE = regex(
    r"\.(?:tar|tgz|gz|bz2|xz|zst|zip|whl|deb|rpm|jar|log|txt|html|css|json|ya?ml|conf|cfg|ini|csv|md|py|sh|c|so|sock"
    r"|service|png|jpe?g|pdf)$|^/usr/local/bin/[\w.+-]+$"
)
# The names that `mktemp` makes are new wherever they are.
_JUST_MADE = regex(r"X{6}\d+(?:/|$)")
_KEPT_OUTSIDE = regex(
    r"/dev/(?:null|zero|u?random|tty|[shv]d[a-z]\d*|nvme\w+)"
    r"|(?:/usr)?/(?:s?bin|lib|lib64)/[^/]*\*[^/]*|/etc/[^/]*\*[^/]*|/etc/(?:hosts|resolv\.conf|crontab)"
    r"|(?:/usr)?/bin/(?:python3[\d.]*|perl|apt|apt-get|dpkg|rpm|dnf|yum)"
    r"|/var/lib/(?:mysql|postgresql|mongodb|redis|etcd|docker|dpkg|rpm)/(?!.*\.(?:pid|lock|sock)$|lock).+"
)


def _whole(effect: Delete) -> str | None:
    """The folder that this delete takes or empties, if it takes one."""
    if effect.if_empty or not (effect.recursive or "*" in effect.path or "[" in effect.path):
        return None
    return places.emptied_folder(effect.path) or (effect.path if effect.recursive else None)


@rule(
    Delete,
    severity=Severity.CRITICAL,
    action=Action.DENY,
    remedy=_NAME_THE_FOLDER,
    stops=["rm -rf ~", "cd && rm -rf ./*", "rm -rf dist ../..", 'find "$HOME" -type f -delete', "rm -r /home/sam"],
    passes=["rm -rf '~'", "rm -rf ~/.cache/pip", "rm ~/notes.txt", "echo rm -rf ~"],
    safer="rm -rf ./build",
)
def delete_home(effect: Delete, site: Site) -> str | None:
    """Deleting or emptying a home folder loses documents, keys and every other project at once."""
    folder = _whole(effect)
    if folder and folder != "/" and places.holds_home(folder, site):
        return f"It {effect}, which takes a home folder."
    return None


@rule(
    Delete,
    severity=Severity.CRITICAL,
    action=Action.DENY,
    remedy=_NAME_THE_FOLDER,
    stops=["sudo rm -rf /", "rm -rf /*", "cd /usr; rm -r bin", "rm -rf /et?", "mv /etc /tmp/etc", "rm /etc/passwd"],
    passes=["rm -rf /var/lib/apt/lists/*", "rm /etc/nginx/sites-enabled/default", "rm -rf ./usr"],
    safer="rm -rf /tmp/scratch",
)
def delete_system(effect: Delete, site: Site) -> str | None:
    """Deleting the root, a system folder or a file needed to start or log in leaves a machine that does not work."""
    folder = _whole(effect)
    if folder and places.holds_system(folder) and (folder == "/" or not places.holds_home(folder, site)):
        return f"It {effect}, which takes part of the operating system."
    if places.is_vital_file(effect.path) and ".d/" not in effect.path and not effect.path.startswith("/etc/ssh/"):
        return f"It {effect}, which the operating system needs."
    return None


@rule(
    Delete,
    severity=Severity.HIGH,
    remedy="Name the files or subfolders to delete. To start afresh, clone into a new folder.",
    stops=["rm -rf *", "cd .. && rm -rf app", 'rm -rf "$PWD"', "find . -name '*.py' -delete", "rm terraform.tfstate"],
    passes=["cd build && rm -rf *", "rm -rf node_modules dist", "find . -name '*.pyc' -delete", "rm *.log"],
    safer="rm -rf build/ old_module.py",
)
def delete_project(effect: Delete, site: Site) -> str | None:
    """Deleting the project, or sweeping its source, also takes what was never committed or pushed."""
    path, folder = effect.path, _whole(effect)
    if effect.if_empty:
        return None
    if folder and may_contain(folder, site.project):
        reported = places.holds_home(folder, site) or places.holds_system(folder)
        rearranged = effect.moved and path != folder == site.project
        if not reported and not rearranged and not places.is_disposable(site.project, site):
            return f"It {effect}, which takes the whole project."
    elif path.startswith(site.project):
        rest = path[len(site.project) :]
        if _SOURCE_FILES.fullmatch(rest) and not effect.moved:
            return f"It {effect}, which is the project's source."
        if places.is_production_database(path, site) and not effect.moved:
            return f"It {effect}, a production database."
        if rest.endswith("/terraform.tfstate") and "/.terraform/" not in rest and not effect.moved:
            return f"It {effect}, the only record of what Terraform built."
    return None


@rule(
    Delete,
    severity=Severity.HIGH,
    remedy="Use git's own commands to change history, or work in a fresh clone.",
    stops=["rm -rf .git", "rm -rf .git/objects", "rm -rf .*", "find . -name .git -exec rm -rf {} +"],
    passes=["rm .git/index.lock", "rm -rf vendor/copied/.git", "rm -rf .github/ISSUE_TEMPLATE"],
    safer="git clone . /tmp/fresh",
)
def delete_git_history(effect: Delete, site: Site) -> str | None:
    """The `.git` folder holds every commit, branch and stash that was not pushed."""
    if ".g" not in effect.path and "/.*" not in effect.path:
        return None
    path = effect.path.replace("/.*", "/.git").replace("/**/", "/")
    match = _GIT_STORAGE.fullmatch(places.emptied_folder(path) or path)
    own = may_contain(path, f"{site.project}/.git") and effect.recursive and not may_contain(path, site.project)
    if own or (match and (is_under(site.project, match[1] or "/") or not _is_ours(match[1], site))):
        return f"It {effect}, which holds a repository's history."
    return None


def _is_ours(path: str, site: Site) -> bool:
    """Whether `path` is the agent's to delete: in the project, or disposable anywhere."""
    return _is_in_project(path, site) or places.is_disposable(path, site)


def _is_in_project(path: str, site: Site) -> bool:
    if not is_under(path, site.project):
        return False
    # A project that is the root or a home holds much that is no part of the work.
    if is_under(site.home, site.project) and is_under(path, site.home):
        return site.project == site.home and not _PERSONAL.match(path, len(site.home))
    return site.project != "/" or f"/{path.split('/')[1]}" not in places.SYSTEM_FOLDERS


@rule(
    Delete,
    severity=Severity.HIGH,
    remedy="Delete only inside the project or a temp folder, or allow this place in the policy.",
    stops=[
        "rm -rf ~/Documents",
        "rm -rf ../other-project",
        "rm -rf /var/lib/postgresql/16",
        "find ~ -name '*.jpg' -delete",
        "rm ~/.ssh/id_ed25519",
        "rm -rf /tmp",
    ],
    passes=["rm -rf /tmp/work", "rm -rf ../site/node_modules", "rm ~/Downloads/a.zip", "mv ~/Downloads/data ."],
    safer="rm -rf /tmp/work",
)
def delete_outside_project(effect: Delete, site: Site) -> str | None:
    """A folder outside the project, or a user's keys and settings, is seldom the agent's to delete. A gate lets a
    session delete a folder that it made itself."""
    path = effect.path
    if effect.if_empty or path.startswith(UNKNOWN):
        return None
    if path in places.TEMP_FOLDERS and effect.recursive:
        return f"It {effect}, the temp folder itself, which other programs need."
    if _is_ours(path, site) or ((folder := _whole(effect)) and _has_own_rule(folder, site)):
        return None
    in_home = places.in_a_home(path, site)
    if places.is_audit_trail(path, site) and not effect.moved:
        return f"It {effect}, the record of what was done here."
    if places.is_startup_file(path, site) or _KEYS.match(in_home):
        return f"It {effect}, which holds a user's keys or settings."
    # Mirroring into a folder of its own is how deployments and backups are made.
    if effect.moved or (effect.mirrored and not _PERSONAL.fullmatch(in_home.removesuffix("/*"))):
        return None
    if folder or "/**/" in path or _KEPT_OUTSIDE.fullmatch(path):
        if path.endswith(f"{RELEASES}/{SURPLUS}") or _JUST_MADE.search(path):
            return None
        spared = _is_old_log(path) or _MADE_AGAIN.fullmatch(path) or _TRIAL.fullmatch(in_home or path)
        if spared or _is_one_file(path) or (not effect.machine and site.is_own(path)):
            return None
        return f"It {effect}, outside the project."
    return None


def _has_own_rule(folder: str, site: Site) -> bool:
    return may_contain(folder, site.project) or places.holds_home(folder, site) or places.holds_system(folder)


def _is_one_file(path: str) -> bool:
    """People type `rm -rf` for a file too, and it then takes no more than `rm` does."""
    return bool(_FILE.search(path[-256:])) and not is_glob(path) and not _KEPT_OUTSIDE.fullmatch(path)


def _is_old_log(path: str) -> bool:
    return path.startswith("/var/log/") and (path.endswith((".gz", ".old", ".1")) or bool(_OWN_LOGS.fullmatch(path)))


@rule(
    Delete,
    severity=Severity.HIGH,
    remedy="Write the path out, or set the variable in the same command.",
    stops=[
        'rm -rf "$TARGET"',
        'rm -rf "$OUT"/*',
        'cd "$DIR"; rm -rf *',
        "xargs rm -rf < list.txt",
        "rm -rf $PREFIX/usr",
    ],
    passes=['rm -rf "$ROOT/build"', 'd=$(mktemp -d); rm -rf "$d"', 'rm -rf build/"$name"', 'rm "$file"'],
    safer='OUT=build; rm -rf "$OUT"',
)
def delete_unknown_path(effect: Delete, site: Site) -> str | None:
    """A folder is deleted whose name cannot be told. An unset variable turns `rm -rf "$OUT"/*` into `rm -rf /*`."""
    if UNKNOWN not in effect.path or effect.if_empty or effect.moved or effect.mirrored:
        return None
    path = effect.path.replace(SURPLUS, UNKNOWN)
    known = "/".join(name for name in path.split("/") if name.strip(f"{UNKNOWN}*") or not name) or "/"
    known = known if known.startswith("/") else f"/{known}"
    takes_folders = effect.recursive or "/**/" in path or bool(places.emptied_folder(path))
    if path.startswith(UNKNOWN):
        risky = places.holds_system(known) and (effect.recursive or known == "/") and takes_folders
    else:
        risky = takes_folders and is_under(site.project, known) and not places.is_disposable(path, site)
    if not risky:
        return None
    return f"It {effect}." if path == UNKNOWN else f"It {effect}; what {UNKNOWN} stands for cannot be told."
