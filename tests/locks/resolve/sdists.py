import io
import tarfile

from tests.support.dists import metadata_text
from tests.support.index import BACKEND, File

SETUP = "from setuptools import setup\nsetup("


def old_sdist(index, name, members, *, builds=None):
    """Publish version 1.0, whose PKG-INFO names no dependency. With ``builds``, a backend of its own gives those."""
    bare = metadata_text(name, "1.0")
    members = {"PKG-INFO": bare.replace("2.4", "1.1", 1), **members}
    if builds is not None:
        members["pyproject.toml"] = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
        members["backend.py"] = BACKEND.format(stem=f"{name}-1.0", metadata=bare, requires=builds)
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for path, text in members.items():
            member = tarfile.TarInfo(f"{name}-1.0/{path}")
            member.size = len(text)
            archive.addfile(member, io.BytesIO(text.encode()))
    return index.publish(File(f"{name}-1.0.tar.gz", buffer.getvalue()))
