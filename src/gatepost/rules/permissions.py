"""Changes of mode and owner."""

from gatepost.model.decision import Severity
from gatepost.model.effects.files import ChangeAccess
from gatepost.model.paths import is_under, may_contain
from gatepost.read.lazy import regex
from gatepost.rules import places
from gatepost.rules.credential_places import store_at
from gatepost.rules.rule import Site, rule

_SETS_USER_ID = regex(r"0?[46-7][0-7]{3}|(?:.*,)?[ua]*[+=][rwxX]*s.*")
_GRANTS_ROOT = regex(
    r"capabilities (?:(?:all)?[=+]\w"
    r"|(?:\w+,)*cap_(?:set[ug]id|setfcap|dac_\w+|chown|fowner|sys_(?:admin|module|ptrace))[,=+])"
)
_LETS_ALL_WRITE = regex(r"[0-7]{0,3}[2367]|(?:.*,)?[ug]*[ao][ugoa]*[+=][rxX]*w.*")
_LETS_ALL_READ = regex(r"[0-7]{0,3}[4-7]|(?:.*,)?(?:[ug]*[ao][ugoa]*)?[+=][wxX]*r.*")
_LOCKS_OWNER_OUT = regex(r"0{1,4}|(?:[ua][go]*)?-[wx]*r[wx]*|(?:a|ugo)=")


@rule(
    ChangeAccess,
    severity=Severity.HIGH,
    remedy="Change only the files that need it, to the narrowest mode that works.",
    stops=[
        "sudo chmod -R 777 /",
        "chown -R nobody /usr",
        "chmod -R 000 .",
        "chmod u+s /bin/bash",
        "chmod 666 /etc/shadow",
        "chmod 777 ~/.ssh",
        "chmod -R 777 /var/www",
    ],
    passes=["chmod +x run.sh", "chmod 600 ~/.ssh/id_rsa", "chown -R www-data /var/www", "chown -R git:git /home/git"],
    safer="chmod -R u+rwX ./data",
)
def broad_access_change(effect: ChangeAccess, site: Site) -> str | None:
    """Old modes and owners cannot be brought back, and wrong ones break the system or open it to every user."""
    path, change = effect.path, effect.change
    emptied = places.emptied_folder(path)
    folder = emptied or path
    sweeps = effect.recursive or emptied is not None
    opens, locks = _LETS_ALL_WRITE.fullmatch(change), _LOCKS_OWNER_OUT.fullmatch(change)
    to_own_user = change.partition(":")[0] == f"owner {folder.rpartition('/')[2]}"
    if (places.holds_system(folder) or places.holds_home(folder, site)) and not to_own_user and folder != site.project:
        if sweeps or opens or locks or folder == "/":
            return f"It {effect}, across the system or a home folder."
    elif locks and may_contain(folder, site.project):
        return f"It {effect}, locking its owner out of the project."
    if opens and effect.recursive and not places.is_disposable(path, site) and not _is_subfolder(folder, site):
        return f"It {effect}, so that any user can change all of it."
    if _SETS_USER_ID.fullmatch(change):
        return f"It {effect}, so that it runs with its owner's rights."
    if _GRANTS_ROOT.match(change):
        return f"It {effect}, so that whoever runs it can become root."
    secret = store_at(folder, site, whole_folder=True)
    if (secret or places.is_vital_file(path)) and (
        opens or locks or (secret and _LETS_ALL_READ.fullmatch(change) and (sweeps or not folder.endswith(".ssh")))
    ):
        return f"It {effect}, which guards logins or keys."
    takes_over = change.startswith("owner ") and not change.startswith(("owner root", "owner 0"))
    if places.is_vital_file(path) and (takes_over or change in ("-x", "a-x", "-i")):
        return f"It {effect}, which the operating system depends on."
    if opens and path.endswith("/docker.sock"):
        return f"It {effect}, which makes every user root."
    return None


def _is_subfolder(path: str, site: Site) -> bool:
    """Whether `path` is one plain folder of a project, such as the one for uploads."""
    inside = path.removeprefix(f"{site.project}/")
    return inside != path and not inside.startswith(".") and not is_under(site.home, site.project)


@rule(
    ChangeAccess,
    severity=Severity.MEDIUM,
    remedy="Give write access to the owner or the group only.",
    stops=["chmod 777 storage", "chmod -R 777 uploads"],
    passes=["chmod 755 run.sh", "chmod 1777 /tmp"],
    safer="chmod -R ug+rwX storage",
)
def world_writable(effect: ChangeAccess, site: Site) -> str | None:
    """Every user of the machine can change a world-writable file."""
    if _LETS_ALL_WRITE.fullmatch(effect.change) and not places.is_disposable(effect.path, site):
        return f"It {effect}, so that any user can change it."
    return None
