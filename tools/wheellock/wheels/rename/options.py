"""What the user asked of ``rename``."""

from pathlib import Path

import msgspec
from packaging.version import Version

from wheellock.core.errors import UsageError
from wheellock.core.platform import host_platform
from wheellock.core.wording import did_you_mean
from wheellock.wheels.platforms.linux.policy import Policy, policies, policy_for


class RenameOptions(msgspec.Struct, frozen=True):
    """``timestamp`` is for every member of a rewritten wheel; without it each keeps its own."""

    policy: Policy | None = None
    only_plat: bool = False
    wheel_dir: Path | None = None
    exclude: tuple[str, ...] = ()
    strip: bool = False
    name: str | None = None
    version: Version | None = None
    timestamp: int | None = None

    def __post_init__(self) -> None:
        for flag, given in (("--name", self.name), ("--version", self.version), ("--strip", self.strip)):
            if given and not self.wheel_dir:
                message = f"{flag} needs -w, because the original could not be made again from the result"
                raise UsageError("usage", message, fix="Add -w DIR to write the new wheels there.")


def requested_policy(plat: str | None) -> Policy | None:
    if plat in (None, "", "auto"):
        return None
    if (policy := policy_for(plat.strip().lower())) and policy.listed:
        return policy
    arch = policy.arch if policy else host_platform().arch
    known = [tag for each in (*policies("glibc", arch), *policies("musl", arch)) for tag in each.tags]
    message = f"the platform {plat!r} is not one of auditwheel's manylinux or musllinux tags"
    fix = f"{did_you_mean(plat, known) or ''} Check --plat, AUDITWHEEL_PLAT and the settings, or use auto."
    raise UsageError("unknown-platform", message, fix=fix.strip())
