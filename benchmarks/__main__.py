"""Times wheellock against its peers, and prints a table for each group of cases."""

import argparse
import re
from importlib import import_module

from benchmarks.harness import print_table

GROUPS = ("locks", "upgrades", "rename", "verify", "versions", "release")

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("group", nargs="?", choices=GROUPS, help="one group; by default, all")
parser.add_argument("pattern", nargs="?", default="", help="a regular expression that picks cases by name")
parser.add_argument("--runs", type=int, help="how often to time each case; 1 is enough to record the replayed index")
options = parser.parse_args()

for group in [options.group] if options.group else GROUPS:
    print(f"\n## {group}\n")
    cases = import_module(f"benchmarks.{group}").cases()
    print_table((case for case in cases if re.search(options.pattern, case.name)), options.runs)
