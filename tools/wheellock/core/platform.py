"""An operating system and architecture that wheels are built for."""

import re
import sys
from functools import cache
from typing import Final, Literal

from wheellock.core.value import Value

System = Literal["linux", "musllinux", "macos", "windows"]

_SYSTEMS: dict[System, str] = {
    "musllinux": r"musllinux|(?:unknown-)?linux-musl|musl|alpine",
    "linux": r"manylinux|(?:unknown-)?linux(?:-gnu)?",
    "macos": r"macosx?|(?:apple-)?darwin|osx",
    "windows": r"(?:pc-)?windows(?:-msvc)?|win",
}
_ARCHITECTURES = {
    "x86_64": r"x86[-_]64|amd64|x64",
    "aarch64": r"aarch64|arm64",
    "i686": r"i[36]86|x86|32",
    **{name: name for name in ("armv6l", "armv7l", "ppc64le", "ppc64", "s390x", "riscv64", "loongarch64")},
}
_SYSTEM = "|".join(f"(?P<{name}>{spellings})" for name, spellings in _SYSTEMS.items())
_SYSTEM_AND_LEVEL = rf"(?:{_SYSTEM})(?P<level>1|2010|2014|[-_]\d+[._]\d+)?"
_ARCHITECTURE = rf"(?P<arch>{'|'.join(_ARCHITECTURES.values())})"
_SYSTEM_FIRST = rf"{_SYSTEM_AND_LEVEL}(?:[-_]?{_ARCHITECTURE})?"
_ARCHITECTURE_FIRST = rf"{_ARCHITECTURE}-{_SYSTEM_AND_LEVEL}"
_LEGACY_MANYLINUX = {"1": (2, 5), "2010": (2, 12), "2014": (2, 17)}
_NATIVE_ARCHITECTURE: dict[tuple[System, str], str] = {
    ("macos", "aarch64"): "arm64",
    ("windows", "aarch64"): "arm64",
    ("windows", "x86_64"): "amd64",
    ("windows", "i686"): "x86",
}
# The glibc, musl or macOS version assumed where none is named: the same on every host.
_USUAL_LEVEL: dict[System, tuple[int, ...]] = {"linux": (2, 34), "musllinux": (1, 2), "macos": (14, 0)}


class Platform(Value):
    """
    An operating system and an architecture, in Linux's spelling.

    ``level`` is the glibc, musl or macOS version, or () where none was named.
    """

    def __init__(self, system: System, arch: str, level: tuple[int, ...] = ()) -> None:
        super().__init__(system, arch, level)
        self.system: Final[System] = system
        self.arch: Final = arch
        self.level: Final = level

    @classmethod
    def parse(cls, text: str) -> "Platform":
        """Read linux-x86_64 or macos-arm64, a wheel's platform tag, or a target triple as uv spells it."""
        spelling = text.strip().lower()
        if match := re.fullmatch(_SYSTEM_FIRST, spelling) or re.fullmatch(_ARCHITECTURE_FIRST, spelling):
            system = next(name for name in _SYSTEMS if match[name])
            return cls(system, _architecture(system, match["arch"]), _level(match["level"] or ""))
        raise ValueError(
            f"{text!r} is not a platform such as linux-x86_64, linux-aarch64, musllinux-x86_64, macos-arm64, "
            "windows-amd64 or manylinux_2_28_x86_64"
        )

    def __str__(self) -> str:
        if not self.level:
            return f"{self.system}-{self.native_arch}"
        prefix = {"linux": "manylinux", "macos": "macosx"}.get(self.system, self.system)
        return f"{prefix}_{self.level[0]}_{self.level[1]}_{self.native_arch}"

    @property
    def native_arch(self) -> str:
        return _NATIVE_ARCHITECTURE.get((self.system, self.arch), self.arch)

    @property
    def slug(self) -> str:
        """The spelling in the name of a lock: linux_x86_64."""
        return str(self).replace("-", "_")

    @property
    def family(self) -> "Platform":
        """The same system and architecture at any level."""
        return Platform(self.system, self.arch)

    def tags(self) -> list[str]:
        """The platform tags of the wheels that run here, best first."""
        if self.system == "windows":
            return ["win32" if self.arch == "i686" else f"win_{self.native_arch}"]
        major, minor = self.level or _USUAL_LEVEL[self.system]
        if self.system == "macos":
            from packaging.tags import mac_platforms

            return list(mac_platforms((major, minor), self.native_arch))
        prefix = "manylinux" if self.system == "linux" else self.system
        names = []
        for older in range(minor, -1, -1):
            names.append(f"{prefix}_{major}_{older}")
            names += [prefix + year for year, level in _LEGACY_MANYLINUX.items() if level == (major, older)]
        return [f"{name}_{self.arch}" for name in (*names, "linux")]

    def markers(self) -> dict[str, str]:
        windows = self.system == "windows"
        name = {"windows": "Windows", "macos": "Darwin"}.get(self.system, "Linux")
        return {
            "os_name": "nt" if windows else "posix",
            "sys_platform": "win32" if windows else name.lower(),
            "platform_system": name,
            "platform_machine": self.native_arch.upper() if windows and self.arch != "i686" else self.native_arch,
            "platform_release": self._kernel(),
            "platform_version": "",
        }

    def _kernel(self) -> str:
        if self.system != "macos":
            return "10" if self.system == "windows" else "5.14.0"
        major, minor = self.level or _USUAL_LEVEL["macos"]
        if major == 10:  # macOS 10.15 has Darwin 19.
            return f"{minor + 4}.0.0"
        # macOS 15 has Darwin 24. The next release, with Darwin 25, is numbered 26.
        return f"{major + 9 if major < 26 else major - 1}.0.0"


# Where locks are made and installed, the likeliest first.
COMMON_PLATFORMS = (
    Platform("linux", "x86_64"),
    Platform("macos", "aarch64"),
    Platform("windows", "x86_64"),
    Platform("macos", "x86_64"),
    Platform("linux", "aarch64"),
)


@cache
def host_platform() -> Platform:
    import platform
    import sysconfig

    musl = sys.platform == "linux" and "musl" in (sysconfig.get_config_var("HOST_GNU_TYPE") or "")
    return Platform.parse(f"{'musllinux' if musl else platform.system()}-{platform.machine()}")


def _architecture(system: System, spelling: str | None) -> str:
    if spelling is None:
        return "aarch64" if system == "macos" else "x86_64"
    return next(name for name, pattern in _ARCHITECTURES.items() if re.fullmatch(pattern, spelling))


def _level(spelling: str) -> tuple[int, ...]:
    return _LEGACY_MANYLINUX.get(spelling) or tuple(map(int, re.findall(r"\d+", spelling)))
