"""The data files that a module reads from its own package, found without running it."""

import ast
import posixpath
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache

from wheellock.wheels.model.sources import is_main_guard, parse

# Each of these takes a path and any further parts, and gives the whole path.
_JOINS = ("join", "joinpath", "abspath", "realpath", "normpath", "Path", "str", "fspath", "resolve", "absolute")
# Each of these takes a package and a path in it: importlib.resources, pkgutil and pkg_resources.
_READS_RESOURCE = (
    *("files", "read_text", "read_binary", "open_text", "open_binary", "get_data"),
    *("resource_filename", "resource_stream", "resource_string"),
)
# Code with one of these words asks whether a file is there, allows for its absence, or writes it.
_CAUTIOUS_WORDS = frozenset(
    """exists lexists isfile isdir is_file is_dir access glob FileNotFoundError IOError OSError Exception
    w wb wt w+ a ab write write_text write_bytes dump save unlink remove""".split()  # noqa: SIM905
)


def needed_paths(module_path: str, source: bytes) -> set[str]:
    """
    The paths below site-packages that the source builds from its own place or from a package's name. Those
    of cautious code are left out. A folder of templates ends in a slash.
    """
    tree = parse(source)
    evaluator = _PathEvaluator(module_path, tree)
    is_cautious = cache(_is_cautious)
    paths = ((scope, evaluator.path(node)) for scope, node in _expressions(tree))
    return {path for scope, path in paths if path and not is_cautious(scope)}


def _expressions(tree: ast.Module) -> Iterator[tuple[ast.AST, ast.expr]]:
    """Each call and division with its outermost function, or else the module. A main block is not for users."""
    pending: list[tuple[ast.AST, ast.AST]] = [(tree, each) for each in tree.body if not is_main_guard(each)]
    while pending:
        scope, node = pending.pop()
        if isinstance(node, ast.Call | ast.BinOp):
            yield scope, node
        if scope is tree and isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            scope = node
        pending += [(scope, child) for child in ast.iter_child_nodes(node)]


def _is_cautious(scope: ast.AST) -> bool:
    for node in ast.walk(scope):
        match node:
            case ast.Name(id=word) | ast.Attribute(attr=word) | ast.Constant(value=str(word)):
                if word in _CAUTIOUS_WORDS:
                    return True
            case ast.ExceptHandler(type=None):
                return True
    return False


class _PathEvaluator:
    """The value of expressions such as ``Path(__file__).parent / "a.json"``, in one module."""

    def __init__(self, module_path: str, tree: ast.Module) -> None:
        self._folder = posixpath.dirname(module_path)
        self._variables = {"__file__": module_path}
        nodes = list(ast.walk(tree))
        stores = Counter(node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store))
        stores.update(node.arg for node in nodes if isinstance(node, ast.arg))
        for node in nodes:
            match node:
                case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
                    # A name that is bound twice could hold either value.
                    if stores[name] == 1 and (path := self.path(value)):
                        self._variables[name] = path

    def path(self, node: ast.expr) -> str | None:
        """None for what is no path, or cannot be told."""
        try:
            return self._evaluate(node)
        except RecursionError:
            return None

    def _evaluate(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name(name):
                return self._variables.get(name)
            case ast.Attribute(child, "parent"):
                return _parent(self._evaluate(child))
            case ast.BinOp(start, ast.Div(), part):
                return _joined(self._evaluate(start), [part])
            case ast.Call(ast.Attribute(owner, function), arguments, []) if start_path := self._evaluate(owner):
                if function == "with_name":
                    return _joined(_parent(start_path), arguments)
                return _joined(start_path, arguments) if function in _JOINS else None
            case ast.Call(ast.Attribute(_, function) | ast.Name(function), [first, *rest], []):
                return self._result(function, first, rest)
        return None

    def _result(self, function: str, first: ast.expr, rest: Sequence[ast.expr]) -> str | None:
        if function == "dirname":
            return _parent(self._evaluate(first))
        if function in _JOINS:
            return _joined(self._evaluate(first), rest)
        if function in _READS_RESOURCE:
            return _joined(self._package_folder(first), rest[:1])
        if function == "PackageLoader":  # Of Jinja.
            folder = _joined(self._package_folder(first), rest[:1] or [ast.Constant("templates")])
            return folder and f"{folder}/"
        return None

    def _package_folder(self, node: ast.expr) -> str | None:
        match node:
            case ast.Name("__name__" | "__package__"):
                return self._folder
            case ast.Constant(str(package)):
                return package.replace(".", "/")
        return None


def _parent(path: str | None) -> str | None:
    return path and posixpath.dirname(path)


def _joined(start: str | None, parts: Sequence[ast.expr]) -> str | None:
    texts = [part.value for part in parts if isinstance(part, ast.Constant) and isinstance(part.value, str)]
    return posixpath.normpath(posixpath.join(start, *texts)) if start and len(texts) == len(parts) else None
