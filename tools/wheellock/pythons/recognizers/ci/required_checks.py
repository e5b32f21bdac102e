"""Mergify and other bots that list the jobs which must pass before a merge."""

from wheellock.pythons.sites.model import Role, Site
from wheellock.pythons.sites.place import Place
from wheellock.pythons.sites.recognizer import Recognizer, Scope

REQUIRED_CHECK = Site("required check", Role.CHOICE)


class RequiredChecks(Recognizer):
    """Settings that repeat the names of CI jobs, such as ``test (3.9)``."""

    scope = Scope.SETTING
    formats = ("yaml", "toml")
    files = r"mergify|/sync-repo-settings\.yaml$|/\.asf\.yaml$|/\.github/settings\.yml$|/bors\.toml$"

    def site(self, place: Place) -> Site | None:
        is_check = place.in_line(r"(check|status)-success") or place.under(r"contexts$|^(pr_)?status$")
        return REQUIRED_CHECK if is_check and place.mention.joint and not place.mention.patch else None


RECOGNIZER = RequiredChecks
