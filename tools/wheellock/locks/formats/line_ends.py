"""Gives a lock's new text the line ends of the file that it replaces."""

from wheellock.core.text import TextFile


def with_line_ends_of(file: TextFile, text: str) -> str:
    """``text`` has LF line ends. Where the file mixes the two kinds, each line that stays keeps its own."""
    if file.text.count("\r\n") in (0, file.text.count("\n")):
        return text.replace("\n", file.newline)
    from difflib import SequenceMatcher

    old, new = file.text.split("\n"), text.split("\n")
    lines = [f"{line}\r" for line in new[:-1]] + new[-1:]
    matcher = SequenceMatcher(None, [line.removesuffix("\r") for line in old], new)
    for before, after, length in matcher.get_matching_blocks():
        lines[after : after + length] = old[before : before + length]
    return "\n".join(lines)
