"""``--exclude-newer``: the moment from which uploads are passed over."""

import re
from datetime import UTC, datetime, timedelta
from functools import cache

import msgspec

from wheellock.core.addresses import is_remote
from wheellock.core.errors import UsageError
from wheellock.index.files import File

_DATE = re.compile(r"\d{4}-?\d\d-?\d\d")
_COOLDOWN = re.compile(
    r"""
    (?:PT?)?                                  # as ISO 8601 has it: P7D, PT12H
    (?P<number>\d+) \s*
    (?P<unit>h(?:ours?)? | d(?:ays?)? | w(?:eeks?)?)
    """,
    re.VERBOSE | re.IGNORECASE | re.ASCII,
)
_UNITS = {"h": timedelta(hours=1), "d": timedelta(days=1), "w": timedelta(weeks=1)}


class Cutoff(msgspec.Struct, frozen=True):
    """A fixed moment, or a cooldown, which moves with the clock and so spares what is already pinned."""

    moment: datetime
    is_cooldown: bool = False

    def excludes(self, file: File) -> bool:
        uploaded = _upload_time(file)
        return uploaded is not None and uploaded >= self.moment

    def cannot_judge(self, file: File) -> bool:
        """Whether the file is on an index that does not say when it was uploaded."""
        return is_remote(file.page) and _upload_time(file) is None


@cache
def parse_cutoff(text: str | None) -> Cutoff | None:
    """A date takes in all of that day, in UTC. Cached, so that all targets of a run have the same moment."""
    if not text:
        return None
    try:
        if cooldown := _COOLDOWN.fullmatch(text.strip()):
            length = int(cooldown["number"]) * _UNITS[cooldown["unit"][0].lower()]
            return Cutoff(datetime.now(UTC) - length, is_cooldown=True)
        return Cutoff(_moment(text) + timedelta(days=1 if _DATE.fullmatch(text) else 0))
    except (ValueError, OverflowError):
        fix = "Give a date such as 2025-01-31, a time such as 2025-01-31T12:00:00Z, or an age such as 12h, 7d or 2w."
        raise UsageError("usage", f"{text!r} is not a date or an age for --exclude-newer", fix=fix) from None


def _upload_time(file: File) -> datetime | None:
    try:
        return _moment(file.upload_time) if file.upload_time else None
    except ValueError:
        return None


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
