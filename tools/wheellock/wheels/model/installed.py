"""What a wheel puts in site-packages, and what of that Python can import."""

from collections.abc import Iterator
from functools import cached_property

from wheellock.wheels.archive.reader import chunks
from wheellock.wheels.binaries.roles import is_extension
from wheellock.wheels.model.distinfo import dist_info, installed_path
from wheellock.wheels.model.places import is_on_path
from wheellock.wheels.model.scan import Scan, open_wheel

_LARGEST_SOURCE = 4 << 20


class Installation:
    """The files and modules that a wheel installs. Raises InputError without a whole dist-info folder."""

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.dist_info = dist_info(scan)

    @cached_property
    def files(self) -> list[str]:
        """The members that are neither folders nor metadata."""
        info = f"{self.dist_info}/"
        return [name for name in self.scan.members if not name.endswith("/") and not name.startswith(info)]

    @cached_property
    def installed(self) -> dict[str, str]:
        """Members by their path below site-packages."""
        paths = ((installed_path(name), name) for name in self.files)
        data = f"{self.dist_info.removesuffix('.dist-info')}.data/"
        return {path: name for path, name in paths if not path.startswith(data)}

    @cached_property
    def modules(self) -> dict[str, str]:
        """Members by the dotted name that imports them. A package is its ``__init__``."""
        found = {}
        for path, member in self.installed.items():
            folder, _, name = path.rpartition("/")
            stem, _, suffix = name.partition(".")
            if "." not in folder and (suffix in ("py", "pyc") or member in self.extensions):
                found[f"{folder}/{stem}".removesuffix("/__init__").strip("/").replace("/", ".")] = member
        return found

    @cached_property
    def extensions(self) -> frozenset[str]:
        """Those that an import can reach, unlike the ones of a bundled lib/python3.12."""
        return frozenset(
            name
            for path, name in self.installed.items()
            if path.endswith((".so", ".pyd"))
            and all(map(str.isidentifier, path.split("/")[:-1]))
            and is_extension(name, self.scan.binaries.get(name))
        )

    def has_fallback(self, extension: str) -> bool:
        """Whether Python source stands in where the extension is not found."""
        folder, slash, name = extension.rpartition("/")
        return f"{folder}{slash}{name.partition('.')[0]}.py" in self.scan.members

    @cached_property
    def folders(self) -> frozenset[str]:
        """Every folder below site-packages."""
        found: set[str] = set()
        for path in self.installed:
            while (path := path.rpartition("/")[0]) and path not in found:
                found.add(path)
        return frozenset(found)

    @cached_property
    def top_level(self) -> list[str]:
        """The outermost packages and modules. In a namespace these have dots, as google.protobuf does."""
        outermost = [name for name in self.modules if not self.enclosing_package(name)]
        return sorted(name for name in outermost if all(map(str.isidentifier, name.split("."))))

    def enclosing_package(self, module: str) -> str | None:
        """The nearest package of this wheel that the module would lie in."""
        while module := module.rpartition(".")[0]:
            if module in self.modules:
                return module
        return None

    def supplies(self, module: str) -> bool:
        return module in self.modules or module.replace(".", "/") in self.folders

    def source(self, module: str) -> bytes | None:
        """None for a module that is absent, compiled, or too large to be worth searching."""
        member = self.modules.get(module, "")
        if not self._is_readable(member):
            return None
        return self.scan.sources.get(member) or self.scan.read(member)

    def sources(self) -> Iterator[tuple[str, bytes]]:
        """Each module that has a ``source`` and a name that can be imported, with that source."""
        with open_wheel(self.scan.path) as file:
            for module, member in self._searchable_modules.items():
                kept = self.scan.sources.get(member)
                yield module, b"".join(chunks(file, self.scan.members[member])) if kept is None else kept

    @cached_property
    def _searchable_modules(self) -> dict[str, str]:
        readable = ((module, member) for module, member in self.modules.items() if self._is_readable(member))
        return {module: member for module, member in readable if module.replace(".", "_").isidentifier()}

    @cached_property
    def python_scripts(self) -> dict[str, bytes]:
        """The source of each Python file that is installed on PATH as it is, unlike the script of an entry point."""
        small = (name for name in sorted(self.scan.shebangs) if self.scan.members[name].size <= _LARGEST_SOURCE)
        sources = {name: self.scan.read(name) for name in small if is_on_path(name)}
        return {name: source for name, source in sources.items() if b"python" in source.partition(b"\n")[0]}

    def _is_readable(self, member: str) -> bool:
        return member.endswith(".py") and self.scan.members[member].size <= _LARGEST_SOURCE
