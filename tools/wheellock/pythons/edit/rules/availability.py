"""Images, downloads and packages that one Python has and a later one may lack."""

import re

from wheellock.core.python import Python
from wheellock.pythons.recognizers.builders.docker import is_image_of_old_system
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.source import Source
from wheellock.pythons.syntax.tree import Node

_FIRST_WITHOUT_DISTUTILS = (3, 12)
# The newest Python in each of the images for building wheels that are no longer updated.
_LAST_MINORS = {"manylinux1": 9, "manylinux2010": 10, "manylinux_2_24": 11, "musllinux_1_1": 13}
_RETIRED_IMAGE = re.compile(rf"(?:{'|'.join(_LAST_MINORS)})(?!\d)")


def what_may_not_exist(source: Source, item: Node, model: Python, python: Python) -> str | None:
    """What a copy of the item would ask for: an image on an old system, a download, or a package for distutils."""
    for place in (Place(source, mention) for mention in source.index.within(item, model)):
        is_download = place.mention.patch and place.follows(r"https?://\S*$")
        if is_package_of_distutils(place, python) or is_download or is_image_of_old_system(place, python):
            return place.word()
    return retired_image(source.text[item.start : item.end], model, python)


def is_package_of_distutils(place: Place, python: Python) -> bool:
    """Whether it is one such as python3.11-distutils, and this Python has none."""
    return place.after.startswith("-distutils") and python.version >= _FIRST_WITHOUT_DISTUTILS


def retired_image(text: str, old: Python, new: Python) -> str | None:
    """An image that the text names, and that has the old Python and not the new one."""
    return next((image for image in _RETIRED_IMAGE.findall(text) if old.minor <= _LAST_MINORS[image] < new.minor), None)
