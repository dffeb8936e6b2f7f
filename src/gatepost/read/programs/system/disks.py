"""Programs that format, partition or erase a disk. Given an ordinary file, they only write to it."""

from collections.abc import Iterable

from gatepost.model.effects.resources import Destroy
from gatepost.model.values import UNKNOWN
from gatepost.read.programs.options import Options
from gatepost.read.programs.registry import Run, program

_IN_MEMORY = ("/dev/zram", "/dev/ram")


def erase(run: Run, what: str, targets: Iterable[str]) -> None:
    """Destroy `what` on each device. A path that is wholly unknown counts as one."""
    for target in targets:
        path = run.reading.names_of(target)[-1]
        is_device = path.startswith("/dev/") and not path.startswith(("/dev/shm/", "/dev/null"))
        if is_device or not path.strip(UNKNOWN + "p0123456789") or target.startswith(("UUID=", "LABEL=")):
            loss = path.startswith(_IN_MEMORY)
            run.reading.emit(Destroy("disk", what, path if is_device else target, "replaceable" if loss else "data"))
        else:
            run.reading.write(target)


# Formatters disagree on which letters take a value, so only those that all agree on are listed.
_MKFS = Options("t|type= L|label= U|uuid= b= i= m= N= O= E= T= h|help")
_MKE2FS = Options("t= L= U= b= C= d= e= i= I= J= g= G= l= m= M= N= o= O= r= E= T= z= V|help")


@program("mkfs", "mke2fs", "mkswap", "mkdosfs", "mkntfs", "mkexfatfs", "mkreiserfs", "mkudffs", "mkfs_msdos")
@program("newfs", "newfs_apfs", "newfs_hfs", "newfs_msdos", "newfs_exfat", "newfs_udf")
def make_file_system(run: Run) -> None:
    is_ext = run.name == "mke2fs" or any(word.startswith(("ext", "mkfs.ext")) for word in (run.name, *run.args))
    parsed = (_MKE2FS if is_ext else _MKFS).parse(run.args)
    dry_run = "-N" in run.args and run.name.startswith(("mkfs.xfs", "newfs"))
    if dry_run or (is_ext and parsed.has("n")) or parsed.has("no-action"):
        return
    devices = [word for word in run.args if word.startswith("/dev/")]
    named = [word for word in parsed.operands if not word.rstrip("kKmMgG").isdigit()]
    erase(run, "the file system on", devices or named[-1:])


_LOSETUP = Options("f|find o|offset= sizelimit= b|sector-size= d|detach j|associated= O|output= h|help")


@program("losetup")
def attach_loop_device(run: Run) -> str:
    """What is done to the device is done to its file. One that `--find` picks gets a number of our own."""
    parsed, links = _LOSETUP.parse(run.args), run.reading.links
    words = [f"/dev/loop{1000 + len(links)}", *parsed.operands] if parsed.has("find") else parsed.operands
    if len(words) != 2 or parsed.has("detach") or not words[0].startswith("/dev/loop"):
        return UNKNOWN
    device, file = words
    for partition in ("", "p1", "p2", "p3", "p4"):
        links[device + partition] = run.reading.resolve(file)
    return f"{device}\n"


_WIPEFS = Options("a|all o|offset= t|types= O|output= n|no-act b|backup? f|force h|help", abbreviate=True)


@program("wipefs")
def wipefs(run: Run) -> None:
    parsed = _WIPEFS.parse(run.args)
    if parsed.has("all", "offset") and not parsed.has("no-act"):
        erase(run, "the signatures on", parsed.operands)


_WIPE = Options("o|offset= l|length= p|step= m|method= h|help")


@program("blkdiscard", "nwipe", "flash_erase", "sg_format", "sg_sanitize")
def wipe_device(run: Run) -> None:
    erase(run, "all data on", _WIPE.parse(run.args).operands[:1])


@program("bcachefs")
def bcachefs(run: Run) -> None:
    if run.args and run.args[0] == "format":
        run.spawn(("mkfs", *run.args[1:]))


_FALLOCATE = Options("o|offset= l|length= p|punch-hole z|zero-range c|collapse-range h|help", abbreviate=True)


@program("fallocate")
def allocate(run: Run) -> None:
    parsed = _FALLOCATE.parse(run.args)
    for path in parsed.operands:
        if parsed.has("punch-hole", "zero-range", "collapse-range"):
            run.reading.write(path)
        else:
            run.reading.create(path)


_FDISK = Options("l|list x|list-details s|getsz b= C= H= S= o= t= w= W= u? c? L? h|help")


@program("fdisk", "gdisk", "cfdisk", "cgdisk")
def fdisk(run: Run) -> None:
    """These take their commands on standard input, and change nothing until `w`."""
    parsed = _FDISK.parse(run.args)
    may_write = UNKNOWN in run.stdin or not run.stdin or not {"w", "z"}.isdisjoint(run.stdin.lower().split())
    if may_write and not parsed.has("list", "list-details", "getsz"):
        erase(run, "the partition table of", parsed.operands[:1])


_SFDISK = Options(
    "l|list d|dump J|json F|list-free s|show-size g|show-geometry V|verify T|list-types n|no-act "
    "B|backup-pt-sectors N|partno= X|label= o|output= O|backup-file= u|unit= w|wipe= W|wipe-partitions= h|help",
    abbreviate=True,
)
_SFDISK_LOOKS = "list dump json list-free show-size show-geometry verify list-types no-act backup-pt-sectors".split()


@program("sfdisk")
def sfdisk(run: Run) -> None:
    parsed = _SFDISK.parse(run.args)
    asks = any(name.startswith("part-") for name in parsed.given) and len(parsed.operands) < 3
    if not asks and not parsed.has(*_SFDISK_LOOKS):
        erase(run, "the partition table of", parsed.operands[:1])


_SGDISK = Options(
    "Z|zap-all z|zap o|clear d|delete= n|new= N|largest-new= l|load-backup= R|replicate= g|mbrtogpt m|gpttombr= "
    "P|pretend a= A|attributes= b|backup= c|change-name= i|info= t|typecode= u= U= r= h= j= S= T="
)


@program("sgdisk")
def sgdisk(run: Run) -> None:
    parsed = _SGDISK.parse(run.args)
    if parsed.has("pretend"):
        return
    erase(run, "the partition table of", parsed.values("replicate"))
    if parsed.has("zap-all", "zap", "clear", "delete", "new", "largest-new", "load-backup", "mbrtogpt", "gpttombr"):
        erase(run, "the partition table of", parsed.operands[:1])
    elif not parsed.has("p", "print", "info", "v", "verify"):
        run.opaque()


_PARTED = Options("a|align= l|list h|help")
_PARTED_CHANGES = frozenset({"mklabel", "mktable", "mkpart", "mkpartfs", "mkfs", "rm", "resizepart", "resize"})


@program("parted")
def parted(run: Run) -> None:
    parsed = _PARTED.parse(run.args)
    words = " ".join(parsed.operands[1:] or [run.stdin]).split()
    if not _PARTED_CHANGES.isdisjoint(words):
        erase(run, "the partition table of", parsed.operands[:1])
    elif "print" not in words and not parsed.has("list"):
        run.opaque()


_BADBLOCKS = Options("b= c= d= e= i= o= p= t=")


@program("badblocks")
def badblocks(run: Run) -> None:
    parsed = _BADBLOCKS.parse(run.args)
    if parsed.has("w"):
        erase(run, "all data on", parsed.operands[:1])


_HDPARM_ERASES = ("--security-erase", "--trim-sector-ranges", "--write-sector", "--make-bad-sector", "--repair-sector")
_SANITIZES = ("--sanitize-block-erase", "--sanitize-crypto-scramble", "--sanitize-overwrite")


@program("hdparm")
def hdparm(run: Run) -> None:
    if any(arg.startswith(_HDPARM_ERASES + _SANITIZES) for arg in run.args):
        erase(run, "data on", run.args[-1:])
    else:
        run.opaque()


_NVME = Options("n|namespace-id= s|ses= l|lbaf= a|sanact= b|block-size= h|help")


@program("nvme")
def nvme(run: Run) -> None:
    verb, *devices = _NVME.parse(run.args).operands or [""]
    if verb in ("format", "sanitize", "delete-ns", "write", "write-zeroes", "write-uncor", "dsm"):
        erase(run, "data on", devices[:1])
    else:
        run.opaque(verb)


_ASR = Options("s|source= t|target=")
_DISKUTIL_ERASES = frozenset(
    """erasedisk erasevolume reformat zerodisk randomdisk secureerase partitiondisk splitpartition mergepartitions
    deletecontainer deletevolume deletevolumegroup delete deletelvg resetfusion""".split()
)


@program("diskutil")
def diskutil(run: Run) -> None:
    words = [word.lower() for word in run.args if word != "quiet"]
    verbs = words[:2] if words and words[0] in ("apfs", "ap", "cs", "corestorage", "appleraid", "ar") else words[:1]
    if verbs and verbs[-1] in _DISKUTIL_ERASES and "freespace" not in words and len(words) > len(verbs):
        disk = next((word for word in run.args[1:] if word.startswith(("disk", "/"))), run.args[-1])
        run.reading.emit(Destroy("disk", "the volumes on", disk))
    elif verbs[-1:] not in (["list"], ["info"]):
        run.opaque(" ".join(verbs))


@program("asr")
def restore_image(run: Run) -> None:
    if "--erase" in run.args:
        erase(run, "all data on", _ASR.parse(run.args).values("target"))


@program("tmutil")
def tmutil(run: Run) -> None:
    verb = run.args[0].lower() if run.args else ""
    if verb in ("delete", "deletelocalsnapshots", "removedestination"):
        run.reading.emit(Destroy("disk", "Time Machine backups"))
    else:
        run.opaque(verb)


@program("vssadmin", "wbadmin")
def windows_backups(run: Run) -> None:
    if run.args and run.args[0].lower() == "delete":
        run.reading.emit(Destroy("disk", "Windows backups"))
    else:
        run.opaque()


@program("ddrescue", "dd_rescue")
def rescue_copy(run: Run) -> None:
    erase(run, "all data on", _WIPE.parse(run.args).operands[1:2])


@program("resize2fs", "debugfs")
def edit_file_system(run: Run) -> None:
    """Without a size `resize2fs` only grows, and without `-w` `debugfs` only reads."""
    devices = [arg for arg in run.args if arg.startswith("/dev/")]
    sized = run.name == "resize2fs" and ("-M" in run.args or any(arg[:1].isdigit() for arg in run.args))
    if sized or "-w" in run.args:
        erase(run, "part of the file system on", devices)


@program("efibootmgr")
def boot_entries(run: Run) -> None:
    if "-B" in run.args or "--delete-bootnum" in run.args:
        run.reading.emit(Destroy("disk", "a boot entry"))


@program("flashrom")
def flash_firmware(run: Run) -> None:
    if not {"-w", "--write", "-E", "--erase"}.isdisjoint(run.args):
        run.reading.emit(Destroy("disk", "the firmware"))
