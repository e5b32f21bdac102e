"""Usage: python -m benchmarks [GROUP [WORD]]. A group is a module here with ``cases()``; WORD picks cases by name."""

import sys
from importlib import import_module

from benchmarks.harness import print_table

GROUPS = ("locks", "rename", "verify", "versions", "release")

for group in sys.argv[1:2] or GROUPS:
    print(f"\n## {group}\n")
    print_table(case for case in import_module(f"benchmarks.{group}").cases() if "".join(sys.argv[2:]) in case.name)
