"""The modules that define the rules of the live checks."""

from wheellock.wheels.verify.live import bats, code, install, session

LIVE = (install, session, code, bats)
