"""Writes the reference pages that are generated from the source. Run it after changing a setting or a check."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import msgspec

from wheellock.core.config import Settings
from wheellock.core.platform import Platform
from wheellock.core.python import Python
from wheellock.core.sizes import Size
from wheellock.wheels.verify.catalogue import SECTIONS
from wheellock.wheels.verify.checks.rule import rules_in

DOCS = Path(__file__).parent.parent / "docs"
MARK = "<!-- The rest of this page is written by tools/reference.py. -->\n"
SPELLED_AS: dict[type, dict[str, Any]] = {
    Python: {"title": "Python", "type": "string", "examples": ["3.12", "3.13t"]},
    Platform: {"title": "platform", "type": "string", "examples": ["linux-x86_64", "macos-arm64", "windows-amd64"]},
    Size: {"title": "size", "type": ["string", "integer"], "examples": ["240MiB"]},
    Path: {"title": "path", "type": "string"},
}


def schema() -> dict[str, Any]:
    generated = msgspec.json.schema(Settings, schema_hook=lambda kind: dict(SPELLED_AS[kind]))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **generated}


def settings_tables(definitions: dict[str, Any], name: str = "Settings", key: str = "") -> Iterator[str]:
    nested, rows = [], []
    for field, facts in definitions[name]["properties"].items():
        if reference := facts.get("items", facts).get("$ref"):
            nested.append((reference.rpartition("/")[2], f"{key}.{field}".lstrip(".") + "[]" * ("items" in facts)))
            continue
        default = f"`{json.dumps(facts['default'])}`" if facts.get("default") else ""
        rows.append(f"| `{field}` | {kind_of(facts)} | {default} | {facts['description']} |")
    title = f"`[[{key[:-2]}]]`" if key.endswith("[]") else f"`[{key}]`" if key else "Top level"
    header = "| key | type | default | meaning |\n|---|---|---|---|"
    yield "\n".join([f"## {title}\n\n{definitions[name]['description']}\n", header, *rows])
    for table in nested:
        yield from settings_tables(definitions, *table)


def kind_of(facts: dict[str, Any]) -> str:
    if "anyOf" in facts:
        return ", or ".join(kind_of(each) for each in facts["anyOf"] if each.get("type") != "null")
    if "$ref" in facts:
        return f"{facts['$ref'].rpartition('/')[2].lower()} table"
    if "enum" in facts:
        return ", ".join(f"`{each}`" for each in facts["enum"])
    if inner := facts.get("items") or facts.get("additionalProperties"):
        return f"{'list' if 'items' in facts else 'table'} of {kind_of(inner).replace('list of', 'lists of')}"
    return str(facts.get("title") or facts["type"])


def check_tables() -> Iterator[str]:
    for name, (about, modules) in SECTIONS.items():
        rules = (rule for module in modules for rule in rules_in(module))
        rows = (f"| `{rule.code}` | {rule.severity} | {rule.meaning} | {rule.fix} |" for rule in rules)
        yield "\n".join([f"## {name}\n\n{about}\n", "| code | severity | meaning | fix |\n|---|---|---|---|", *rows])


def below_mark(name: str, sections: Iterator[str]) -> str:
    return (DOCS / name).read_text("utf-8").partition(MARK)[0] + MARK + "".join(f"\n{each}\n" for each in sections)


def pages() -> dict[str, str]:
    return {
        "settings.schema.json": json.dumps(schema(), indent=2) + "\n",
        "settings.md": below_mark("settings.md", settings_tables(schema()["$defs"])),
        "checks.md": below_mark("checks.md", check_tables()),
    }


if __name__ == "__main__":
    for page, text in pages().items():
        (DOCS / page).write_text(text, "utf-8")
