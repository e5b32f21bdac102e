"""What Python source imports and defines, found without running it."""

import ast
import builtins
import re
import threading
import warnings
from collections.abc import Iterator
from importlib.util import resolve_name

_IMPORT_LINE = re.compile(rb"\n(?:from|import) ([\w.]+)")
_UNPARSED = ast.Module([], [])
_CATCHES_IMPORT_ERROR = {"ImportError", "Exception", "BaseException"}
# Neither the filters of warnings nor, in Python 3.11, the parser can be shared between threads.
_parsing = threading.Lock()


def unconditional_imports(package: str, source: bytes) -> Iterator[tuple[str, list[str]]]:
    """Each module that the source always imports, with the names that it takes from it. It lies in ``package``."""
    for statement in parse(source).body:
        if isinstance(statement, ast.Import):
            yield from ((alias.name, []) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            module = absolute_name("." * statement.level + (statement.module or ""), package)
            yield module, [alias.name for alias in statement.names]


def likely_imports(package: str, source: bytes) -> set[str]:
    """The modules of the lines that start as an import does. Far quicker than a parse, but it reads strings too."""
    return {absolute_name(name.decode(), package) for name in _IMPORT_LINE.findall(b"\n" + source)}


def absolute_name(name: str, package: str) -> str:
    """Empty for a relative name that climbs out of the top package."""
    try:
        return resolve_name(name, package).rstrip(".")
    except ImportError:
        return ""


def imported_names(source: bytes) -> Iterator[tuple[str, bool]]:
    """Each part of each name in an import, and whether the code carries on where that import fails."""
    pending: list[tuple[ast.AST, bool]] = [(parse(source), False)]
    while pending:
        node, guarded = pending.pop()
        if isinstance(node, ast.Import | ast.ImportFrom):
            names = [getattr(node, "module", None) or "", *(alias.name for alias in node.names)]
            yield from ((part, guarded) for name in names for part in name.split("."))
        tried = set(node.body) if isinstance(node, ast.Try) and any(map(_carries_on, node.handlers)) else ()
        pending += [(child, guarded or child in tried) for child in ast.iter_child_nodes(node)]


def defined_names(source: bytes) -> set[str] | None:
    """Every name that some statement binds, or None where the source cannot be parsed."""
    module = parse(source)
    return None if module is _UNPARSED else set(filter(None, map(_bound_name, ast.walk(module))))


def is_main_guard(statement: ast.stmt) -> bool:
    match statement:
        case ast.If(ast.Compare(ast.Name("__name__"), [ast.Eq()], [ast.Constant("__main__")])):
            return True
    return False


def undefined_in_main(source: bytes) -> dict[str, int]:
    """The names that a block for ``python -m`` uses and that nothing in the module binds, with the line of each."""
    module = parse(source)
    known = {*map(_bound_name, ast.walk(module)), *dir(builtins)}
    used = (node for block in filter(is_main_guard, module.body) for node in ast.walk(block))
    names = (node for node in used if isinstance(node, ast.Name) and not node.id.startswith("__"))
    return {name.id: name.lineno for name in names if name.id not in known}


def only_describes_itself(source: bytes) -> bool:
    """Whether a module has nothing but a docstring and constants such as ``__version__``."""

    def is_description(statement: ast.stmt) -> bool:
        match statement:
            case ast.Expr(ast.Constant()):
                return True
            case ast.Assign([ast.Name(name)], ast.Constant()):
                return name.startswith("__")
        return False

    module = parse(source)
    return module is not _UNPARSED and all(map(is_description, module.body))


def _bound_name(node: ast.AST) -> str | None:
    if isinstance(node, ast.alias):
        return node.asname or node.name.partition(".")[0]
    if isinstance(node, ast.Name):
        return node.id if isinstance(node.ctx, ast.Store) else None
    if isinstance(node, ast.arg):
        return node.arg
    return getattr(node, "name", None)


def _carries_on(handler: ast.ExceptHandler) -> bool:
    caught = {node.id for node in ast.walk(handler.type) if isinstance(node, ast.Name)} if handler.type else None
    catches = caught is None or not caught.isdisjoint(_CATCHES_IMPORT_ERROR)
    return catches and not any(isinstance(node, ast.Raise) for node in ast.walk(handler))


def parse(source: bytes) -> ast.Module:
    """An empty module where the source cannot be parsed."""
    try:
        with _parsing, warnings.catch_warnings(action="ignore"):
            return ast.parse(source)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return _UNPARSED  # It may be written for a newer Python than ours. The live import will tell.
