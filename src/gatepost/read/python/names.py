"""Looking names up, and reporting those that nothing defines or declares."""

import ast
import builtins
import sys
from posixpath import dirname

from gatepost.model.effects.code import UndeclaredImport, UndefinedName
from gatepost.model.values import UNKNOWN
from gatepost.read.python.completeness import USUALLY_IMPORTED
from gatepost.read.python.library.registry import MODULES, known
from gatepost.read.python.source import PLACEHOLDER
from gatepost.read.python.values import Scope, Value
from gatepost.read.python.walk import EVALUATE, Walk, handles
from gatepost.read.words import word_set

BUILTINS = known("builtins")

_ALWAYS_DEFINED = frozenset(dir(builtins)) - {"_"} | word_set(
    """__annotations__ __builtins__ __cached__ __class__ __file__ __module__ __path__ __qualname__ copyright credits
    exit help license quit PythonFinalizationError WindowsError"""
)
_STANDARD = sys.stdlib_module_names | frozenset(
    # The same answer on every interpreter: modules that some version from 3.11 to 3.14 has.
    [
        "__main__",
        "_typeshed",
        "aifc",
        "annotationlib",
        "asynchat",
        "asyncore",
        "audioop",
        "cgi",
        "cgitb",
        "chunk",
        "compression",
        "crypt",
        "distutils",
        "imghdr",
        "imp",
        "lib2to3",
        "mailcap",
        "msilib",
        "nis",
        "nntplib",
        "ossaudiodev",
        "pipes",
        "smtpd",
        "sndhdr",
        "spwd",
        "sunau",
        "telnetlib",
        "test",
        "uu",
        "xdrlib",
    ]
)


@handles(EVALUATE, "Name")
def look_up(walk: Walk, node: ast.Name) -> Value:
    name = node.id
    scope: Scope | None = walk.scope
    while scope is not None:
        if name in scope.names:
            return scope.names[name]
        scope = scope.parent
    if name in BUILTINS.members:
        return BUILTINS.members[name]
    if name in _ALWAYS_DEFINED:
        if name == "__file__":
            return walk.path or f"{walk.reading.cwd}/{UNKNOWN}.py"
        walk.holds_foreign |= name != "__name__"
        return BUILTINS if name == "__builtins__" else UNKNOWN
    if walk.source is not None and "NameError" not in walk.expected_errors:
        walk.unbound.append((node, walk.scope))
    # An earlier cell, or the rest of the file, will have imported it.
    if name in USUALLY_IMPORTED:
        return known(USUALLY_IMPORTED[name])
    if name in MODULES.members:
        walk.modules.add(name)
        return MODULES.members[name]
    walk.holds_foreign = True
    return UNKNOWN


def report_undefined(walk: Walk) -> None:
    """Report each name that was still unbound when all the code had been walked."""
    if walk.any_name_may_exist:
        return
    reported = set()
    for node, innermost in walk.unbound:
        scope: Scope | None = innermost
        while scope is not None and node.id not in scope.names:
            scope = scope.parent
        if scope is None and node.id not in reported and PLACEHOLDER not in node.id:
            reported.add(node.id)
            walk.point(node)
            walk.reading.emit(UndefinedName(node.id))


def report_undeclared(walk: Walk) -> None:
    reading = walk.reading
    if reading.facts.project_root is None or reading.machine:
        return
    folder = dirname(walk.path) if walk.path else reading.cwd
    reported = set()
    for module, node in walk.imports:
        top = module.partition(".")[0]
        if top in _STANDARD or top in reported or PLACEHOLDER in top or f"{folder}/{top}.py" in reading.files:
            continue
        if reading.facts.provides_import(module, folder) is False:
            reported.add(top)
            walk.point(node)
            reading.emit(UndeclaredImport(top))
