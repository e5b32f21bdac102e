"""Which files each lock is made from."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from wheellock.core.plan import Plan
from wheellock.locks.files import LockFile
from wheellock.locks.includes import included_files


def files_read_for(root: Path, files: Sequence[LockFile], overlay: Plan | None = None) -> dict[Path, set[Path]]:
    """For each lock, the files that it or its inputs include. Other locks may be among them."""

    @cache
    def read_by(names: tuple[str, ...]) -> set[Path]:
        return included_files((root / name for name in names), overlay=overlay)

    def reads(file: LockFile) -> set[Path]:
        family = file.filled_family
        own = () if file.provenance.is_own else (str(file.path),)
        return (read_by((*family.sources, *family.constraints, *family.overrides)) | read_by(own)) - {file.path}

    return {file.path: reads(file) if len(files) > 1 else set() for file in files}
