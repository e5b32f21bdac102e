"""Whether the compound commands of a shell script are closed in order. Indentation need not show that."""

import re

_KEYWORD = re.compile(
    r"""(?: ^ | [;&|(] | \b(?:then|do|else)\b ) [ \t]* (if|elif|else|fi|case|esac|for|while|until|done) (?![\w./=:-])
    | (;;)
    | ^ [ \t]* ( [^\s()]+ (?: \ ?\|\ ? [^\s()]+ )* \) )   # The pattern of an arm.""",
    re.MULTILINE | re.VERBOSE,
)
_NOT_CODE = re.compile(r"""'[^'\n]*'|"[^"\n]*"|(?<!\S)#.*""")
_ARM = ")"
_OPENERS = {"if": "if", "case": "case", "for": "loop", "while": "loop", "until": "loop"}
_CLOSERS = {"fi": "if", "esac": "case", "done": "loop"}
_WITHIN = {"elif": "if", "else": "if", ";;": "case"}


def is_well_nested(text: str) -> bool:
    """False also for much that is no shell script, so it can only compare a text before and after an edit."""
    open_commands: list[str] = []
    word = ""
    for found in _KEYWORD.finditer(_NOT_CODE.sub("x", text).replace(";;", ";;\n")):
        previous, word = word, found[1] or found[2] or _ARM
        if word == _ARM:
            if open_commands[-1:] == ["case"] and previous not in ("case", ";;"):
                return False
        elif word in _OPENERS:
            open_commands.append(_OPENERS[word])
        elif open_commands[-1:] != [_CLOSERS.get(word) or _WITHIN[word]]:
            return False
        elif word in _CLOSERS:
            open_commands.pop()
    return not open_commands
