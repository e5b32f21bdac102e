"""The arguments of the setup() call in a setup.py, as far as they can be known without running it."""

import ast
import warnings
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from wheellock.core.text import TextFile

# The value of an argument that only running the script can tell.
UNKNOWN = object()

_SETUP_MODULES = ("setuptools", "distutils.core")
_METADATA_KEYWORDS = ("name", "version", "python_requires", "install_requires", "extras_require")
# With any of these, something other than the call's arguments decides the metadata.
_PLUGIN_KEYWORDS = ("pbr", "d2to1", "distclass", "setup_cfg")
# A few lines of `a = b + b` could otherwise fill the memory.
_LONGEST_VALUE = 100_000


@lru_cache(maxsize=64)
def setup_arguments(file: TextFile) -> dict[str, Any] | None:
    """By keyword, with tuples as lists. None if something other than its arguments may decide the metadata."""
    try:
        with warnings.catch_warnings(action="ignore"):  # Such as for an old script's invalid escapes.
            module = ast.parse(file.text)
        calls = [node for node in ast.walk(module) if isinstance(node, ast.Call) and _is_setup(node, module)]
        if len(calls) != 1 or calls[0].args:
            return None
        arguments = _arguments(calls[0], _constants(module, calls[0]))
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    return None if any(map(arguments.get, _PLUGIN_KEYWORDS)) else arguments


def _arguments(call: ast.Call, constants: dict[str, Any]) -> dict[str, Any]:
    if isinstance(arguments := _keywords(call, constants), dict):
        return arguments
    # An unknown **options may hold any keyword but those that are spelled out.
    spelled_out = {each.arg: _evaluate(each.value, constants) for each in call.keywords if each.arg}
    return dict.fromkeys(_METADATA_KEYWORDS, UNKNOWN) | spelled_out


def _is_setup(call: ast.Call, module: ast.Module) -> bool:
    """Another package's setup(), or the script's own, may add to the arguments."""
    name = ast.unparse(call.func) if isinstance(call.func, ast.Name | ast.Attribute) else ""
    if name != "setup":
        return name in [f"{each}.setup" for each in _SETUP_MODULES]
    origins = [origin for node in ast.walk(module) for origin in _origins_of_setup(node)]
    return bool(origins) and all(origin in _SETUP_MODULES for origin in origins)


def _origins_of_setup(node: ast.AST) -> Iterator[str | None]:
    match node:
        case ast.ImportFrom(module, aliases):
            yield from (module for each in aliases if (each.asname or each.name) in ("setup", "*"))
        case ast.FunctionDef("setup") | ast.Name("setup", ast.Store()):
            yield None


def _constants(module: ast.Module, call: ast.Call) -> dict[str, Any]:
    """The names that are assigned once, at the top level, and used only where nothing can change their values."""
    assigned = dict(filter(None, map(_assignment, module.body)))
    uses = Counter(name for node in ast.walk(module) for name in _names_bound_or_used(node))
    uses.subtract(assigned.keys())
    for expression in (*assigned.values(), *(keyword.value for keyword in call.keywords)):
        uses.subtract(_names_only_read(expression))
    stores = Counter(
        name
        for node in ast.walk(module)
        if not isinstance(getattr(node, "ctx", None), ast.Load)
        for name in _names_bound_or_used(node)
    )
    # A list can also be changed through another name that holds it.
    changeable = {name for name in assigned if uses[name]}
    for name in reversed(assigned):
        if name in changeable:
            changeable.update(_names_only_read(assigned[name]))
    constants: dict[str, Any] = {}
    for name, expression in assigned.items():
        value = _evaluate(expression, constants)
        if stores[name] == 1 and (isinstance(value, str) or name not in changeable):
            constants[name] = value
    return constants


def _assignment(statement: ast.stmt) -> tuple[str, ast.expr] | None:
    match statement:
        case ast.Assign([ast.Name(name)], value) | ast.AnnAssign(ast.Name(name), _, ast.expr() as value):
            return name, value
    return None


def _names_bound_or_used(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name) | ast.arg(name) | ast.FunctionDef(name) | ast.ClassDef(name):
            return [name]
        case ast.alias(name, other):
            return [other or name]
    return []


def _names_only_read(node: ast.AST) -> Iterator[str]:
    """Not those inside a call, which may do anything with them."""
    if isinstance(node, ast.Name):
        yield node.id
    elif not isinstance(node, ast.Call) or _is_dict_call(node):
        for child in ast.iter_child_nodes(node):
            yield from _names_only_read(child)


def _is_dict_call(node: ast.Call) -> bool:
    return isinstance(node.func, ast.Name) and node.func.id == "dict" and not node.args


def _keywords(call: ast.Call, constants: dict[str, Any]) -> Any:
    return _mapping([(keyword.arg, _evaluate(keyword.value, constants)) for keyword in call.keywords])


def _mapping(pairs: list[tuple[Any, Any]]) -> Any:
    """A key of None stands for **."""
    mapping: dict[str, Any] = {}
    for key, value in pairs:
        if key is None and isinstance(value, dict):
            mapping |= value
        elif isinstance(key, str):
            mapping[key] = value
        else:
            return UNKNOWN
    return mapping


def _evaluate(node: ast.expr, constants: dict[str, Any]) -> Any:
    match node:
        case ast.Constant(value):
            return value
        case ast.Name(name):
            return constants.get(name, UNKNOWN)
        case ast.List(items) | ast.Tuple(items):
            parts = [
                _evaluate(each.value, constants) if isinstance(each, ast.Starred) else [_evaluate(each, constants)]
                for each in items
            ]
            return _joined(parts)
        case ast.BinOp(left, ast.Add(), right):
            return _joined([_evaluate(left, constants), _evaluate(right, constants)])
        case ast.Dict(keys, values):
            pairs = zip(keys, values, strict=True)
            return _mapping([(key and _evaluate(key, constants), _evaluate(each, constants)) for key, each in pairs])
        case ast.Call() if _is_dict_call(node):
            return _keywords(node, constants)
    return UNKNOWN


def _joined(parts: list[Any]) -> Any:
    if not all(isinstance(part, list) for part in parts) or sum(map(len, parts)) > _LONGEST_VALUE:
        return UNKNOWN
    return [item for part in parts for item in part]
