"""What the user asked of ``rename``."""

from collections.abc import Iterable, Mapping
from pathlib import Path

import msgspec
from packaging.version import Version

from wheellock.core.errors import UsageError
from wheellock.core.platform import host_platform
from wheellock.core.wording import did_you_mean
from wheellock.wheels.platforms.linux.policy import Policy, policies, policy_for


class RenameOptions(msgspec.Struct, frozen=True):
    """The flags, settings and variables that bear on a run. Raises UsageError for those that cannot work."""

    # What Linux wheels must earn: at most one for each architecture and libc. With none, the most portable.
    policies: tuple[Policy, ...] = ()
    only_plat: bool = False
    wheel_dir: Path | None = None
    lib_dirs: tuple[Path, ...] = ()
    exclude: tuple[str, ...] = ()
    strip: bool = False
    name: str | None = None
    version: Version | None = None
    # For each nightly package, the one that replaces it in a release.
    successors: Mapping[str, str] = {}
    # MACOSX_DEPLOYMENT_TARGET, or () where it is not set.
    macos_target: tuple[int, ...] = ()
    # The time of every member of a rewritten wheel. Without it, each keeps its own.
    timestamp: int | None = None
    # Whether to work out the SHA-256 of each result, which takes a tenth of the time of a large wheel.
    hash_results: bool = True

    def __post_init__(self) -> None:
        for flag, given in (("--name", self.name), ("--version", self.version), ("--strip", self.strip)):
            if given and not self.wheel_dir:
                message = f"{flag} needs -w, because the original could not be made again from the result"
                raise UsageError("usage", message, fix="Add -w DIR to write the new wheels there.")


def requested_policies(plats: Iterable[str]) -> tuple[Policy, ...]:
    found: dict[tuple[str, str], Policy] = {}
    for policy in (_policy(plat) for plat in plats if plat not in ("", "auto")):
        if (other := found.setdefault((policy.libc, policy.arch), policy)) != policy:
            message = f"both {other.tag} and {policy.tag} were asked for, and a wheel can be held to only one"
            raise UsageError("usage", message, fix="Give one tag for each architecture and libc.")
    return tuple(found.values())


def _policy(plat: str) -> Policy:
    if (policy := policy_for(plat.strip().lower())) and policy.listed:
        return policy
    arch = policy.arch if policy else host_platform().arch
    known = [tag for each in (*policies("glibc", arch), *policies("musl", arch)) for tag in each.tags]
    message = f"the platform {plat!r} is not one of auditwheel's manylinux or musllinux tags"
    fix = f"{did_you_mean(plat, known) or ''} Check --plat, AUDITWHEEL_PLAT and the settings, or use auto."
    raise UsageError("unknown-platform", message, fix=fix.strip())
