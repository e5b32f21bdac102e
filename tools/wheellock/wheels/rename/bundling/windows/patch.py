"""Adds to an __init__.py the lines that make Windows look in the folder of bundled DLLs."""

import io
import tokenize
from collections.abc import Iterator, Sequence

# It must run on any Python that a wheel may be for, and where a freezer has left the folder out.
_SEARCH = """\
# Added by wheellock, so that Windows finds the DLLs that come with this package.
def _wheellock_add_dlls():
    import os
    root = os.path.join(os.path.dirname(__file__), {way_up})
    for name in {folders}:
        folder = os.path.abspath(os.path.join(root, name))
        if not os.path.isdir(folder):
            continue
        if hasattr(os, "add_dll_directory"):
            os.add_dll_directory(folder)
        else:
            os.environ["PATH"] = folder + os.pathsep + os.environ.get("PATH", "")
"""
_PRELOAD = """\
    # Delay loading does not look in added folders, but takes a DLL that is loaded already.
    for name in {dlls}:
        try:
            import ctypes
            ctypes.WinDLL(os.path.abspath(os.path.join(root, name)))
        except (ImportError, OSError):
            pass
"""
_CALL = """

_wheellock_add_dlls()
del _wheellock_add_dlls
"""
_NOT_CODE = (tokenize.COMMENT, tokenize.NL)

Position = tuple[int, int]


def patched(source: bytes, depth: int, folders: Sequence[str], preload: Sequence[str]) -> bytes:
    """
    ``folders`` and ``preload`` are paths below site-packages, which is ``depth`` folders up. The source keeps its
    encoding and line ends. Raises ValueError if it does not start as Python does.
    """
    patch = _SEARCH.format(way_up=", ".join("os.pardir" for _ in range(depth)), folders=ascii(list(folders)))
    if preload:
        patch += _PRELOAD.format(dlls=ascii(list(preload)))
    patch += _CALL
    try:
        encoding, _ = tokenize.detect_encoding(iter(source.splitlines(keepends=True)).__next__)
        text = source.decode(encoding)
        lines = io.StringIO(text, newline="").readlines()
        row, column = _end_of_preamble(io.StringIO(text, newline=None))
    except (SyntaxError, tokenize.TokenError) as problem:
        raise ValueError(problem.args[0]) from None
    newline = "\r\n" if lines and lines[0].endswith("\r\n") else "\n"
    patch = patch.replace("\n", newline)
    if patch in text:
        return source
    offset = sum(map(len, lines[: row - 1])) + column
    before, after = text[:offset], text[offset:]
    if before and not before.endswith(("\n", "\r")):
        before += newline
    return (before + patch + after).encode(encoding)


def _end_of_preamble(source: io.StringIO) -> Position:
    """
    Where the first statement starts that is neither the docstring nor a __future__ import. Only the tokens up to
    there are read, so the rest may be in a syntax that is newer than this Python.
    """
    statements = _statements(source)
    statement = next(statements)
    if _is_docstring(statement):
        statement = next(statements)
    while [token.string for token in statement[:2]] == ["from", "__future__"]:
        statement = next(statements)
    return statement[0].start


def _statements(source: io.StringIO) -> Iterator[list[tokenize.TokenInfo]]:
    """The tokens of each statement. The last is the end of the file."""
    statement: list[tokenize.TokenInfo] = []
    for token in tokenize.generate_tokens(source.readline):
        if token.type == tokenize.NEWLINE or token.exact_type == tokenize.SEMI:
            if statement:
                yield statement
            statement = []
        elif token.type not in _NOT_CODE:
            statement.append(token)
    yield statement


def _is_docstring(statement: list[tokenize.TokenInfo]) -> bool:
    return all(token.type == tokenize.STRING or token.string in ("(", ")") for token in statement)
