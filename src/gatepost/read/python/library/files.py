"""Opening, copying, moving and deleting files."""

import stat

from gatepost.model.values import UNKNOWN, derived, sources_of
from gatepost.read.python.library.language import write_to
from gatepost.read.python.library.paths import PATH, join_paths, temporary_path
from gatepost.read.python.library.registry import Invocation, describes, known, method, nothing
from gatepost.read.python.library.unsafe import PICKLE
from gatepost.read.python.values import Handle, Items, Value, blend, concatenate, text_of

FILE = known("io.FileIO()")
"""A file that is open for writing. One that is only read is its content."""

BUFFER = known("io.BytesIO")

_PERMISSIONS = " ".join(f"S_I{bit}{who}" for bit in "RWX" for who in ("USR", "GRP", "OTH"))
_PERMISSIONS += " S_IRWXU S_IRWXG S_IRWXO S_ISUID S_ISGID S_IEXEC S_IREAD S_IWRITE"

describes("io.FileIO() io.BytesIO", "flush seek tell truncate")(nothing)


def read_file(call: Invocation, path: str, *, recursive: bool = False) -> Value:
    call.walk.flush()
    content = call.reading.read(path, recursive=recursive)
    return Handle(PICKLE) if call.walk.pickled and call.reading.resolve(path) in call.walk.pickled else content


def _open_to_write(call: Invocation, path: str, append: bool) -> Handle:
    file = Handle(FILE, call.reading.resolve(path))
    call.walk.open_files[file] = call.reading.span, call.reading.saved, append
    return file


@describes("builtins io codecs gzip bz2 lzma aiofiles tarfile pathlib.Path", "open", acts=True)
@describes("os", "fdopen", acts=True)
@describes("zipfile", "ZipFile", acts=True)
def _open(call: Invocation) -> Value:
    path, mode = call.path(0, "file", "filename", "name"), call.text(1, "mode", default="r")
    if UNKNOWN in mode or UNKNOWN in call.keywords or "opener" in call.keywords or "fileobj" in call.keywords:
        call.walk.unseen_call(call.node)
    if type(call.get(0)) is int:
        return call.walk.stdin if call.get(0) == 0 else UNKNOWN
    if call.name.startswith(("tarfile", "zipfile")) and mode[:1] in ("w", "a", "x"):
        archive = _open_to_write(call, path, mode.startswith("a"))
        archive.kind = known("tarfile.TarFile")
        return archive
    if "+" in mode and "w" not in mode:
        read_file(call, path)
        file = _open_to_write(call, path, "a" in mode)
        file.held.append(UNKNOWN)
        return file
    if mode.strip("rbtU") and mode != UNKNOWN and not mode.startswith("r"):
        return _open_to_write(call, path, "a" in mode)
    return read_file(call, path)


@describes("os", "open", acts=True)
def _open_descriptor(call: Invocation) -> Value:
    path, flags = call.path(0, "path"), call.get(1, "flags")
    if flags == 0:
        return read_file(call, path)
    call.walk.unseen_call(call.node)
    call.reading.write(path, append=True)
    return path


@describes("stat", _PERMISSIONS, computed=True)
def _permission(call: Invocation) -> Value:
    return int(getattr(stat, call.verb))


@describes("os", "O_RDONLY", computed=True)
def _read_only(call: Invocation) -> Value:
    return 0


@describes("tempfile", "NamedTemporaryFile TemporaryFile SpooledTemporaryFile", acts=True)
def _temporary_file(call: Invocation) -> Value:
    return _open_to_write(call, temporary_path(call), append=False)


@describes("io", "BytesIO StringIO")
def _buffer(call: Invocation) -> Value:
    buffer = Handle(BUFFER)
    buffer.held += call.args[:1]
    return buffer


@describes("io.FileIO() io.BytesIO", "write writelines")
def _write(call: Invocation) -> None:
    file, content, walk = call.subject, call.get(1) or "", call.walk
    if type(file) is not Handle:
        walk.unseen_call(call.node)
        return
    if type(content) is Items and content.exact:
        content = concatenate([text_of(line) for line in content.values])
    if file.kind is FILE and file not in walk.open_files:
        walk.point(call.node)
        walk.open_files[file] = call.reading.span, call.reading.saved, True
    if type(content) is Handle and content.kind is PICKLE and file.kind is FILE:
        walk.pickled.add(file.text)
    file.held.append(content)
    # The content is not exact if a write may be repeated or skipped, and must not be taken for a whole file.
    if isinstance(content, str) and (
        walk.loops or (len(file.held) > 1 and (walk.stack or walk.scope.before is not None))
    ):
        walk.inexact_files.add(file)


@describes("csv", "writer DictWriter")
def _table_writer(call: Invocation) -> Value | None:
    return call.get(0, "f")


@describes("io.FileIO() io.BytesIO", "writerow writerows writeheader")
def _write_rows(call: Invocation) -> None:
    write_to(call, call.subject, blend(*call.args[1:]))


@describes("configparser", "ConfigParser RawConfigParser")
def _settings(call: Invocation) -> Value:
    return Handle(known("configparser.ConfigParser"))


@describes("configparser.ConfigParser", "read", acts=True)
def _read_settings(call: Invocation) -> None:
    settings, names = call.subject, call.get(1, "filenames") or UNKNOWN
    for name in names.values if type(names) is Items else [names]:
        content = read_file(call, text_of(name))
        if type(settings) is Handle:
            settings.held.append(content)


@describes("configparser.ConfigParser", "__getitem__ get items")
def _setting(call: Invocation) -> Value:
    return derived(blend(call.subject))


@describes("io.FileIO() io.BytesIO", "read readlines getvalue getbuffer")
def _content(call: Invocation) -> Value:
    file = call.subject
    if type(file) is Handle and file.held and type(file.held[0]) is Handle:
        return file.held[0]
    return blend(file)


@describes("io.FileIO()", "name", computed=True)
def _file_name(call: Invocation) -> Value:
    return call.path(0)


@describes("io.FileIO() tarfile.TarFile", "close")
def _close(call: Invocation) -> None:
    if type(file := call.subject) is Handle:
        call.walk.flush(file)


@describes("tarfile.TarFile", "add write", acts=True)
def _add_to_archive(call: Invocation) -> None:
    if type(archive := call.subject) is Handle:
        archive.held.append(blend(call.reading.read(call.path(1, "name", "filename"), recursive=call.verb == "add")))


@describes("pathlib.Path", "read_text read_bytes", acts=True)
@method("read_text read_bytes")
def _read_all(call: Invocation) -> Value:
    return read_file(call, call.path(0))


@describes("pathlib.Path", "write_text write_bytes", acts=True)
@method("write_text write_bytes")
def _write_all(call: Invocation) -> None:
    file = _open_to_write(call, call.path(0), append=False)
    _write(Invocation(call.walk, call.node, "write", [file, call.get(1, "data") or ""], {}))
    call.walk.flush(file)


@describes("os", "mkdir makedirs", acts=True)
@describes("pathlib.Path", "mkdir touch", acts=True)
def _create(call: Invocation) -> None:
    call.reading.create(call.path(0, "path", "name"))


@describes("os", "truncate", acts=True)
def _truncate(call: Invocation) -> None:
    call.reading.write(call.path(0, "path"))


@describes("os", "remove unlink rmdir removedirs", acts=True)
@describes("pathlib.Path", "unlink rmdir", acts=True)
@describes("shutil", "rmtree", acts=True)
@describes("distutils.dir_util", "remove_tree", acts=True)
@describes("send2trash", "send2trash", acts=True)
def _delete(call: Invocation) -> None:
    path, reading = call.path(0, "path", "name", "directory"), call.reading
    if not path:
        return
    recursive = call.verb in ("rmtree", "remove_tree", "send2trash")
    if call.verb in ("remove", "unlink") and path.endswith("/**/*"):
        # Every file of a walk is as much as the tree holds.
        path, recursive = f"{path.removesuffix('/**/*')}/*", True
    if call.verb in ("rmdir", "removedirs") and call.walk.lists_files and "*" in path:
        path = path.replace("*", UNKNOWN)  # Only the empty ones go.
    if call.walk.caller_unseen and path.startswith(UNKNOWN) and not sources_of(path):
        # Neither whether this runs nor what it is given can be told.
        with reading.only_saved():
            reading.delete(path, recursive=recursive)
    else:
        reading.delete(path, recursive=recursive, moved=call.verb == "send2trash")


def _destination(call: Invocation, source: str) -> str:
    target = call.path(1, "dst", "target")
    into_folder = target.endswith("/") or target in (".", "..", "/tmp", call.reading.home)
    return join_paths([target, source.rpartition("/")[2]]) if into_folder else target


@describes("shutil", "copy copy2 copyfile copytree", acts=True)
def _copy(call: Invocation) -> Value:
    source = call.path(0, "src")
    target = _destination(call, source)
    call.reading.write(target, text_of(read_file(call, source, recursive=call.verb == "copytree")))
    return target


@describes("shutil", "copyfileobj")
def _copy_content(call: Invocation) -> None:
    write_to(call, call.get(1, "fdst"), call.text(0, "fsrc"))


@describes("shutil", "move", acts=True)
@describes("os pathlib.Path", "rename replace", acts=True)
@describes("os", "renames", acts=True)
def _move(call: Invocation) -> Value:
    source, reading = call.path(0, "src"), call.reading
    target = _destination(call, source)
    call.walk.flush()
    reading.delete(source, recursive=True, moved=target != "/dev/null")
    reading.write(target, reading.files.get(reading.resolve(source), UNKNOWN))
    return Handle(PATH, target) if call.name.startswith("pathlib") else target


@describes("shutil", "make_archive", acts=True)
def _archive(call: Invocation) -> Value:
    kind = call.text(1, "format")
    path = f"{call.path(0, 'base_name')}.{'tar.gz' if kind == 'gztar' else kind}"
    call.reading.write(path, blend(read_file(call, call.path(2, "root_dir", default="."), recursive=True)))
    return path


@describes("os", "symlink link", acts=True)
@describes("pathlib.Path", "symlink_to hardlink_to", acts=True)
def _link(call: Invocation) -> None:
    target, link, reading = call.path(0, "src"), call.path(1, "dst", "target"), call.reading
    if call.name.startswith("pathlib"):
        target, link = link, target
    reading.link(link, target, symbolic="sym" in call.verb)


@describes("os pathlib.Path", "chmod", acts=True)
@describes("os shutil", "chown", acts=True)
def _change_access(call: Invocation) -> None:
    mode = call.get(1, "mode")
    change = f"{mode & 0o7777:o}" if type(mode) is int else UNKNOWN
    call.reading.change_access(
        call.path(0, "path"), change if call.verb == "chmod" else f"owner {call.text(1, 'user')}"
    )
