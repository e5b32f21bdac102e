"""Reads and edits the tags in dist-info's WHEEL file."""

from itertools import product, takewhile

from wheellock.wheels.model.filename import WheelName


def states_tags(wheel: bytes, name: WheelName) -> bool:
    """Whether an installer would read the file name's tags, and no others. It stops at the first blank line."""
    headers = (line.decode(errors="replace").partition(":") for line in takewhile(bool, wheel.splitlines()))
    values = [value.strip() for key, _, value in headers if key.lower() == "tag"]
    stated = {tag for value in values for tag in product(*(part.split(".") for part in value.split("-")))}
    return stated == set(product(name.pythons, name.abis, name.platforms))


def retagged(wheel: bytes, name: WheelName, *, was_pure: bool) -> bytes:
    """Blank lines go too: they hide what follows them from installers."""
    stale = (b"tag:", b"root-is-purelib:") if was_pure else (b"tag:",)
    lines = [line for line in wheel.splitlines() if line.strip() and not line.lower().startswith(stale)]
    if was_pure:
        lines.append(b"Root-Is-Purelib: false")
    lines += [f"Tag: {'-'.join(tag)}".encode() for tag in product(name.pythons, name.abis, name.platforms)]
    return b"".join(line + b"\n" for line in lines)
