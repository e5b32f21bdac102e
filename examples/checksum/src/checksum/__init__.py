"""Fletcher-16 checksums."""

import sys

from termcolor import cprint

from checksum._fletcher import fletcher16


def main() -> None:
    cprint(f"{fletcher16(sys.stdin.buffer.read()):04x}", "green")
