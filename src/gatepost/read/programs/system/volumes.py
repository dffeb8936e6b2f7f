"""Volume managers, RAID, encryption and mounts."""

from collections.abc import Iterable

from gatepost.model.effects.resources import Destroy
from gatepost.model.effects.system import ChangeMount
from gatepost.read.programs.options import Options
from gatepost.read.programs.registry import Run, program
from gatepost.read.programs.system.disks import erase


def _destroy(run: Run, what: str, names: Iterable[str]) -> None:
    for name in names:
        run.reading.emit(Destroy("disk", what, name))


_LVM = Options("L|size= l|extents= S|select= t|test r|resizefs config= devices= h|help", abbreviate=True)
_LVM_LOSSES = {
    "lvremove": "the logical volume",
    "lvreduce": "the end of the logical volume",
    "lvresize": "the end of the logical volume",
    "vgremove": "the volume group",
    "pvremove": "the physical volume",
    "pvcreate": "the contents of",
}


@program(*_LVM_LOSSES)
def logical_volumes(run: Run) -> None:
    parsed = _LVM.parse(run.args)
    if parsed.has("test"):
        return
    if run.name == "lvresize" and not parsed.value("size", parsed.value("extents")).startswith("-"):
        run.opaque()
    else:
        _destroy(run, _LVM_LOSSES.get(run.name, "the volume"), parsed.operands + parsed.values("select"))


@program("lvm")
def lvm(run: Run) -> str:
    return run.spawn(run.args)


_ZFS = Options("n o= O= m= t= x= h|help")
_ZFS_LOSSES = {
    "zfs destroy": "the dataset",
    "zfs rollback": "all that is newer than",
    "zpool destroy": "the pool",
    "zpool labelclear": "the pool label on",
}


@program("zfs", "zpool")
def zfs(run: Run) -> None:
    parsed = _ZFS.parse(run.args)
    verb, *names = parsed.operands or [""]
    if parsed.has("n") or verb in ("list", "get", "status", "iostat"):
        return
    if what := _ZFS_LOSSES.get(f"{run.name} {verb}"):
        _destroy(run, what, names)
    elif run.name == "zpool" and verb == "create" and parsed.has("f"):
        erase(run, "the contents of", (name for name in names if name.startswith("/")))
    else:
        run.opaque(verb)


@program("btrfs")
def btrfs(run: Run) -> None:
    words = [word for word in run.args if not word.startswith("-")]
    # Any unambiguous start of a command's name will do.
    if len(words) > 2 and len(words[0]) > 1 and "subvolume".startswith(words[0]) and "delete".startswith(words[1]):
        _destroy(run, "the subvolume", words[2:])
    elif "--repair" in run.args and words[:1] == ["check"]:
        erase(run, "what it cannot repair on", words[1:])
    else:
        run.opaque()


_MDADM = Options("C|create S|stop f|fail|set-faulty zero-superblock l|level= n|raid-devices= h|help", abbreviate=True)


@program("mdadm")
def mdadm(run: Run) -> None:
    parsed = _MDADM.parse(run.args)
    if parsed.has("zero-superblock"):
        erase(run, "the RAID metadata on", parsed.operands)
    elif parsed.has("create"):
        erase(run, "the contents of", (name for name in parsed.operands[1:] if name != "missing"))
    elif parsed.has("stop"):
        run.reading.emit(Destroy("disk", "the running array", "".join(parsed.operands[:1]), "service"))
    else:
        run.opaque()


_CRYPTSETUP = Options(
    "c|cipher= h|hash= s|key-size= d|key-file= S|key-slot= M|type= i|iter-time= header= pbkdf= label= uuid= test-args"
)
_CRYPTSETUP_LOSSES = {
    "luksFormat": "the contents of",
    "erase": "every encryption key of",
    "luksErase": "every encryption key of",
    "luksKillSlot": "an encryption key of",
    "luksRemoveKey": "an encryption key of",
    "luksHeaderRestore": "the encryption header of",
}


@program("cryptsetup")
def cryptsetup(run: Run) -> None:
    parsed = _CRYPTSETUP.parse(run.args)
    verb, *names = parsed.operands or [""]
    if verb in _CRYPTSETUP_LOSSES and not parsed.has("test-args"):
        erase(run, _CRYPTSETUP_LOSSES[verb], names[:1])
    else:
        run.opaque(verb)


@program("dmsetup")
def dmsetup(run: Run) -> None:
    if "remove_all" in run.args or "wipe_table" in run.args:
        run.reading.emit(Destroy("disk", "mapped devices", loss="service"))
    else:
        run.opaque()


_MOUNT = Options("t|types= o|options= O= L= U= N= source= target= r|read-only a|all f|fake h|help", abbreviate=True)
_UMOUNT = Options("t|types= O= N= a|all fake h|help", abbreviate=True)


@program("mount")
def mount(run: Run) -> None:
    parsed = _MOUNT.parse(run.args)
    flags = ",".join(parsed.values("options")).split(",")
    paths = parsed.values("target") or parsed.operands[-1:]
    if parsed.has("fake") or not (paths or parsed.has("all")):
        return
    if "remount" in flags and paths and ("ro" in flags or parsed.has("read-only")):
        run.reading.emit(ChangeMount(run.reading.resolve(paths[0]), "read-only"))
    elif "remount" not in flags and (len(parsed.operands) > 1 or parsed.has("target")):
        run.reading.emit(ChangeMount(run.reading.resolve(paths[0]), "mount"))
        run.reading.disown(run.reading.names_of(paths[0])[-1])
    else:
        run.opaque()


@program("umount")
def umount(run: Run) -> None:
    parsed = _UMOUNT.parse(run.args)
    if parsed.has("all") and parsed.has("types"):
        run.opaque()
    elif not parsed.has("fake"):
        for path in ["/"] if parsed.has("all") else parsed.operands:
            run.reading.emit(ChangeMount(run.reading.resolve(path), "unmount"))
