"""Records the bundled libraries in CycloneDX documents under dist-info/sboms, as PEP 770 has it."""

import os
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import msgspec
from packaging.utils import canonicalize_name

from wheellock.wheels.model.distinfo import dist_info
from wheellock.wheels.model.filename import WheelName
from wheellock.wheels.model.problem import WheelProblem
from wheellock.wheels.model.scan import Scan
from wheellock.wheels.rename.bundling.backend import library_sha256

# Where dpkg, rpm and apk put libraries. To ask them about a file takes longer than to bundle it.
_PACKAGED_FOLDERS = ("/usr/", "/lib", "/opt/")
_ASK_AUDITWHEEL = """\
import json, pathlib, sys
from auditwheel.sboms import create_sbom_for_wheel
sbom = create_sbom_for_wheel(sys.argv[1], [pathlib.Path(path) for path in sys.argv[2:]])
print(json.dumps(sbom) if sbom else "", end="")
"""


class _Sbom(msgspec.Struct):
    """The part of a CycloneDX document that is read back."""

    components: list[dict[str, Any]] = []


def describe(
    scan: Scan, name: WheelName, copies: Mapping[str, Sequence[str]], work_folder: Path
) -> tuple[dict[str, bytes], list[WheelProblem]]:
    """
    The documents by member, and any warning. ``copies`` has the members that each library becomes. auditwheel names
    the Linux packages that libraries came from; unless that accounts for them all, a second document lists the files.
    """
    folder, documents, warnings = f"{dist_info(scan)}/sboms", {}, []
    is_linux = any("linux" in tag for tag in name.platforms)
    packaged = [path for path in copies if is_linux and os.path.realpath(path).startswith(_PACKAGED_FOLDERS)]
    recorded = 0
    if packaged:
        from wheellock.system.process import run

        # In a process of its own, as auditwheel does not promise to keep that function.
        done = run([sys.executable, "-P", "-c", _ASK_AUDITWHEEL, str(name), *packaged], temporary_in=work_folder)
        if not done.ok:
            reason = done.output.rpartition("\n")[2]
            message = f"the SBOM does not say which packages the libraries came from, as auditwheel failed: {reason}"
            warnings.append(WheelProblem("sbom-missing", None, message, "Upgrade wheellock.", tolerable=True))
        elif done.stdout:
            documents[f"{folder}/auditwheel.cdx.json"] = done.stdout.encode()
            # Its first component is the wheel itself.
            recorded = len(_components(done.stdout.encode())) - 1
    if recorded < len(copies):
        member = f"{folder}/wheellock.cdx.json"
        earlier = _components(scan.read(member)) if member in scan.members else []
        documents[member] = _document(name, [*earlier, *(_component(*copy) for copy in copies.items())])
    return documents, warnings


def _components(document: bytes) -> list[dict[str, Any]]:
    try:
        return msgspec.json.decode(document, type=_Sbom).components
    except msgspec.DecodeError:
        return []


def _component(path: str, members: Sequence[str]) -> dict[str, Any]:
    """The hash is that of the library as it was found, by which it can be traced. RECORD has that of the copy."""
    return {
        "type": "library",
        "bom-ref": members[0],
        "name": os.path.basename(path),
        "hashes": [{"alg": "SHA-256", "content": library_sha256(path)}],
        "evidence": {"occurrences": [{"location": member} for member in members]},
    }


def _document(name: WheelName, components: list[dict[str, Any]]) -> bytes:
    """It holds no time and no path of this machine, so that any host writes the same bytes."""
    project = canonicalize_name(name.project)
    purl = f"pkg:pypi/{project}@{quote(name.version, safe='')}?file_name={quote(str(name), safe='')}"
    by_reference = dict(sorted({str(each.get("bom-ref")): each for each in components}.items()))
    document = {
        "bomFormat": "CycloneDX",
        "specVersion": "1.5",
        "version": 1,
        "metadata": {
            "component": {"type": "library", "bom-ref": purl, "name": project, "version": name.version, "purl": purl},
            "tools": {"components": [{"type": "application", "name": "wheellock"}]},
        },
        "components": list(by_reference.values()),
        "dependencies": [{"ref": purl, "dependsOn": list(by_reference)}],
    }
    return msgspec.json.format(msgspec.json.encode(document)) + b"\n"
