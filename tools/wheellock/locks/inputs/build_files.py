"""The rules in a Bazel BUILD file that make locks. The file is parsed, and only its literal values count."""

import ast
import re
import warnings
from pathlib import Path

import msgspec

from wheellock.core.errors import InputError
from wheellock.core.text import TextFile

_RULE = re.compile(r"\w*compile_pip_requirements\w*|(?:uv_)?pip_compile|lock")
# Python's parser needs some hundred times a file's size in memory.
_LONGEST_FILE = 4 << 20


class LockRule(msgspec.Struct, frozen=True):
    """A call of a rule that makes a lock, in the file at ``path``."""

    path: Path
    attributes: dict[str, ast.expr]

    @property
    def name(self) -> str:
        return "".join(self.strings("name"))

    @property
    def inline_requirements(self) -> list[tuple[str, int]] | None:
        """rules_uv takes the input's lines in place of its label. Each is given with its line number."""
        listed = self.attributes.get("requirements_in")
        if not isinstance(listed, ast.List):
            return None
        lines = [(text, item.lineno) for item in listed.elts if (text := _string(item)) is not None]
        return lines if len(lines) == len(listed.elts) else None

    def strings(self, key: str) -> list[str]:
        """The attribute's value, or the items of its list, as far as they are literal strings."""
        value = self.attributes.get(key)
        return list(filter(None, map(_string, value.elts if isinstance(value, ast.List) else [value])))

    def is_true(self, key: str) -> bool:
        value = self.attributes.get(key)
        return isinstance(value, ast.Constant) and value.value is True


def lock_rules(file: TextFile) -> list[LockRule]:
    if "pip" not in file.text and "uv" not in file.text:
        return []
    try:
        if len(file.text) > _LONGEST_FILE:
            raise ValueError(f"it is longer than the limit of {_LONGEST_FILE:,} characters")
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(file.text)
    except (SyntaxError, ValueError, RecursionError, MemoryError) as problem:
        message, fix = f"cannot read the rules in it: {problem}", "Check it with `bazel query`."
        raise InputError("invalid-build-file", message, file.path, fix=fix) from None
    calls = (node for node in ast.walk(tree) if isinstance(node, ast.Call))
    return [
        LockRule(file.path, {keyword.arg: keyword.value for keyword in call.keywords if keyword.arg})
        for call in calls
        if isinstance(call.func, ast.Name) and _RULE.fullmatch(call.func.id)
    ]


def _string(node: ast.expr | None) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
