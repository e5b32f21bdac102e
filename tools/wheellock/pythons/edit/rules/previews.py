"""What adding a Python does to the jobs that try a preview of it, such as 3.14-dev."""

import re
from collections.abc import Sequence

from wheellock.core.python import Python
from wheellock.pythons.edit.revision import Revision
from wheellock.pythons.edit.rules.followers import is_negated_condition, scope
from wheellock.pythons.edit.rules.growth import LISTS
from wheellock.pythons.edit.rules.models import words_of
from wheellock.pythons.edit.verdicts import EDITED, LOOK
from wheellock.pythons.sites.model import Role
from wheellock.pythons.sites.place import Use
from wheellock.pythons.sites.series import Series
from wheellock.pythons.syntax.tree import entries

_PREVIEW_WORDS = frozenset({"alpha", "beta", "rc", "dev", "a", "b"})
_ALLOWS_FAILURE = re.compile(r"(?:is[-_])?experimental|continue.?on.?error|allow\w*.fail\w*|soft_fail", re.IGNORECASE)


def release_previews(revision: Revision, uses: Sequence[Use], python: Python) -> None:
    """3.14-dev in a list becomes 3.14, and so do the conditions, exclusions and records of the same job."""
    previews = [use for use in uses if use.python == python and use.mention.preview]
    released = set()
    for use in previews:
        # A record with settings of its own is a trial beside the regular jobs, unless every record has some.
        is_regular = use.series and (use.python not in use.series.irregular or use.series.is_irregular)
        if use.site.role in LISTS and use.series and is_regular:
            twins = revision.document.source.index.within(use.series.parent, use.python)
            # A list of nightly builds stays one, and a list of exact releases needs an exact one.
            others = (one for one in revision.document.source.index.within(use.series.parent) if one not in twins)
            is_exact = all(one.patch for one in others)
            if all(twin.preview for twin in twins) and not is_exact and not revision.is_all_previews(use.series):
                released.add(scope(use))
    for use in previews:
        if scope(use) in released and use.place.under(r"continue-on-error$|\ballow_failures\."):
            revision.say(use, LOOK, f"{use.site.name}: this let the preview fail, and {python} now may not")
        elif scope(use) in released and use.site.role >= Role.EXCLUSION and not revision.is_cloned(use):
            revision.move(use, python)
            if is_negated_condition(use):
                revision.say(use, LOOK, f"{use.site.name}: this left out the preview, and now leaves out {python}")
            else:
                revision.say(use, EDITED, f"{use.site.name}: the preview became {python}")


def is_previewed(use: Use, series: Series, python: Python) -> bool:
    """Whether a sibling does the same work on a preview of the new Python, so that a copy would double it."""
    source = use.place.source
    previews = (one for one in source.index.within(series.parent, python) if one.preview)
    siblings = (series.parent.children[series.parent.index_at(preview.start)] for preview in previews)
    return any(
        words_of(source, series.members[use.python]) == words_of(source, one) - _PREVIEW_WORDS for one in siblings
    )


def may_fail(use: Use) -> bool:
    """Whether the mention's Python is on trial: a condition, or a record or job of its own, lets it fail."""
    place, source = use.place, use.place.source
    if use.site.role is Role.CONDITION:
        return bool(_ALLOWS_FAILURE.fullmatch(place.field))
    if use.site.role not in LISTS or source.kind.name != "yaml":
        return False
    for record in reversed(place.nodes):
        if any(mention.python.version != use.python.version for mention in source.index.within(record)):
            return False
        flags = (value for key, value in entries(record).items() if _ALLOWS_FAILURE.fullmatch(key))
        if any(source.value(flag).lower() == "true" for flag in flags):
            return True
    return False
