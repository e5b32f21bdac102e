"""Which numbers change in the copy of an item: those of its Python, and not another product's that equal them."""

import re

from wheellock.core.python import Python
from wheellock.pythons.reading.document import Document
from wheellock.pythons.sites.naming import Subject
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.series import Series
from wheellock.pythons.sites.spellings import Mention


def following_mentions(document: Document, series: Series, model: Python) -> list[Mention] | None:
    """None if another product's version keeps step with the Pythons, as nothing shows that it has a next one."""
    source, following = document.source, []
    others = [(python, other) for python, other in series.members.items() if python.version != model.version]
    item = series.members[model]
    mentions = source.index.within(item, model) or source.index_of_others.within(item, model)
    if len(mentions) == 1:
        return mentions
    for mention in mentions:
        place = Place(source, mention)
        if mention.joint != "." or place.is_python or not _may_be_a_product(place):
            following.append(mention)
            continue
        twins = (Place(source, twin) for python, other in others for twin in source.index.within(other, python))
        keeps_step = not others or any(_lead(twin) == _lead(place) for twin in twins)
        if keeps_step and _is_pinned_by_variable(place):
            return None
        if keeps_step:
            following.append(mention)
    return following


def _may_be_a_product(place: Place) -> bool:
    """As in rabbitmq:3.12, numpy==3.12 and cmake: "3.12", and not in a name such as test-3.12."""
    is_value = place.evidence.is_whole_value and place.evidence.name_says is Subject.OTHER
    return is_value or place.follows(r"\w[:=@]=?$") or _is_pinned_by_variable(place)


def _is_pinned_by_variable(place: Place) -> bool:
    return place.evidence.is_whole_value and place.evidence.is_tag


def _lead(place: Place) -> str:
    """The word before the number."""
    words = re.findall(r"[A-Za-z_]+", place.before)
    return str(words[-1]) if words else re.sub(r"\d+", "", place.key)
