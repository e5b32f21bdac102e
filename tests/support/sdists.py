"""Builds small sdists, whose in-tree backend needs nothing from an index."""

import io
import tarfile
from pathlib import Path

from tests.support.dists import described, metadata_text

PYPROJECT = '[build-system]\nrequires = {}\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """\
import base64, hashlib, pathlib, zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    name, info = "{stem}-py3-none-any.whl", "{stem}.dist-info/"
    members = {{path: pathlib.Path(path).read_bytes() for path in {packed!r}}}
    members[info + "METADATA"] = pathlib.Path("PKG-INFO").read_bytes()
    members[info + "WHEEL"] = b"Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n"
    rows = [
        "%s,sha256=%s,%d\\n" % (path, base64.urlsafe_b64encode(hashlib.sha256(data).digest()).decode()[:-1], len(data))
        for path, data in members.items()
    ]
    members[info + "RECORD"] = "".join(rows) + info + "RECORD,,\\n"
    with zipfile.ZipFile(pathlib.Path(wheel_directory, name), "w") as wheel:
        for path, data in members.items():
            wheel.writestr(path, data)
    return name
"""


def build_sdist(folder, files=(), *, stem="demo-1.0", packed=None, prelude="", needs=(), entries=(), **metadata):
    """
    An sdist of demo 1.0. Its build runs ``prelude``, then packs ``packed``: by default, all under demo/.

    A file that is None is left out. ``entries`` are more members, as TarInfo; ``needs`` are build requirements.
    """
    members = {"demo/__init__.py": "", **dict(files)}
    packed = [path for path in members if path.startswith("demo/")] if packed is None else packed
    members = {
        "PKG-INFO": metadata_text("demo", "1.0", **metadata | {"headers": described(metadata.get("headers", ()))}),
        "backend.py": prelude + BACKEND.format(stem="demo-1.0", packed=packed),
        "pyproject.toml": PYPROJECT.format(list(needs)),
        **members,
    }
    path = Path(folder, f"{stem}.tar.gz")
    path.parent.mkdir(parents=True, exist_ok=True)
    with tarfile.open(path, "w:gz") as archive:
        for name, text in members.items():
            if text is not None:
                entry = tarfile.TarInfo(f"{stem}/{name}")
                entry.size = len(text.encode())
                archive.addfile(entry, io.BytesIO(text.encode()))
        for entry in entries:
            archive.addfile(entry)
    return path
