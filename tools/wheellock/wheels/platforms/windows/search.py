"""Whether Windows looks for a DLL in the folder where the wheel has it."""

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cached_property

from wheellock.wheels.binaries.pe import Pe
from wheellock.wheels.model.installed import Installation
from wheellock.wheels.model.places import SITE_PACKAGES, location
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.platforms.windows.dlls import is_redistributable, is_supplied

# Python has ignored PATH since 3.8, so changing that does not count.
_WIDENS_SEARCH = re.compile(rb"add_dll_directory|DllDirectory|LoadLibrary|load_library|WinDLL|CDLL|windll|cdll")
_COMMENT_LINE = re.compile(rb"(?m)^[ \t]*#.*")
_FIX = "Put it beside the extension, or pass its folder to os.add_dll_directory in the package's __init__.py."


class DllSearch:
    """
    The loader's search, for one wheel. For an extension and all that it loads, Windows looks in the extension's own
    folder, and in those that Python code has added.
    """

    def __init__(self, scan: Scan, binaries: Mapping[str, Pe]) -> None:
        self._scan, self._binaries = scan, binaries
        self._by_file_name: dict[str, list[str]] = defaultdict(list)
        for member in binaries:
            self._by_file_name[posixpath.basename(member).lower()].append(member)

    def unreachable(self) -> Iterator[WheelProblem]:
        extensions = [member for member in self._binaries if member.lower().endswith(".pyd")]
        reached = {extension: dict(self._dlls_of(extension)) for extension in extensions}
        beside_one = {dll for owner, dlls in reached.items() for dll in dlls if self._lies_beside(dll, owner)}
        for extension, dlls in reached.items():
            for dll, spelling in dlls.items():
                if self._lies_beside(dll, extension) or any(map(self._is_added, self._by_file_name[dll])):
                    continue
                message = f"{extension} needs {spelling}, which is in the wheel as {self._by_file_name[dll][0]}"
                message += ", where Windows will not look"
                doubt = self._doubt(dll, loaded_by_another=dll in beside_one)
                message += f"; {doubt}" if doubt else ""
                yield WheelProblem("library-unreachable", extension, message, _FIX, spelling, tolerable=bool(doubt))

    def _doubt(self, dll: str, *, loaded_by_another: bool) -> str | None:
        """Why the extension may load all the same."""
        if loaded_by_another:
            return "it loads only once another extension has loaded that DLL"
        if is_redistributable(dll):
            return "it loads only where the Visual C++ runtime is installed"
        if not all(_folder(member).startswith(SITE_PACKAGES.lower()) for member in self._by_file_name[dll]):
            return "some installations of Python search that folder, and a virtual environment does not"
        if self._widening_sources:
            return "the package loads DLLs or adds folders for them, but does not name this one"
        return None

    def _dlls_of(self, extension: str) -> Iterator[tuple[str, str]]:
        """Each DLL of the wheel that loading it needs, in lower case and as it is spelled."""
        pending, seen = [extension], set[str]()
        while pending:
            for spelling in self._binaries[pending.pop()].needed:
                if (dll := spelling.lower()) in self._by_file_name and dll not in seen and not is_supplied(dll):
                    seen.add(dll)
                    pending += self._by_file_name[dll]
                    yield dll, spelling

    def _lies_beside(self, dll: str, extension: str) -> bool:
        return _folder(extension) in map(_folder, self._by_file_name[dll])

    def _is_added(self, member: str) -> bool:
        """Whether code that loads DLLs, or adds folders for them, lies beside this one or names it or its folder."""
        folder, stem = _folder(member), posixpath.basename(member).rpartition(".")[0]
        names = "|".join(map(re.escape, (posixpath.basename(folder), stem)))
        named = re.compile(rf"""["'/\\](?:{names})["'/\\.]""".encode(), re.IGNORECASE)
        return any(_folder(name) == folder or named.search(text) for name, text in self._widening_sources.items())

    @cached_property
    def _widening_sources(self) -> dict[str, bytes]:
        installation = Installation(self._scan)
        sources = {installation.modules[module]: source for module, source in installation.sources()}
        sources |= {name: self._scan.read(name) for name in installation.files if name.endswith(".pth")}
        code = {
            name: _COMMENT_LINE.sub(b"", source) for name, source in sources.items() if _WIDENS_SEARCH.search(source)
        }
        return {name: source for name, source in code.items() if _WIDENS_SEARCH.search(source)}


def _folder(member: str) -> str:
    return posixpath.dirname(location(member)).lower()
