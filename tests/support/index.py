"""
A package index on loopback.

    index.wheel("app", "1.0", requires=["lib>=1"])
    index.wheel("lib", "1.0", "cp311-cp311-manylinux_2_17_x86_64", yanked=True)
    index.sdist("old", "0.1")
    wheellock("lock", "--python", "3.11", "-i", index.url)      # or env={"PIP_INDEX_URL": index.url}
"""

import base64
import contextlib
import hashlib
import html
import io
import json
import re
import tarfile
import tempfile
import threading
import zipfile
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import quote, unquote

from packaging.utils import canonicalize_name, parse_sdist_filename, parse_wheel_filename

from tests.support.dists import build_wheel, metadata_text

JSON_TYPE = "application/vnd.pypi.simple.v1+json"
METADATA = re.compile(r"[^/]+\.dist-info/METADATA")
_USED_PORTS = set()

# An in-tree build backend, so that a source distribution builds with nothing from an index.
BACKEND = """
import os, sys, zipfile

def build_wheel(wheel_directory, config_settings=None, metadata_directory=None):
    name = "{stem}-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(wheel_directory, name), "w") as wheel:
        requires = "".join("Requires-Dist: " + each + "\\n" for each in {requires})
        wheel.writestr("{stem}.dist-info/METADATA", {metadata!r} + requires)
        wheel.writestr("{stem}.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n")
        wheel.writestr("{stem}.dist-info/RECORD", "")
    return name
"""


@dataclass
class File:
    """Change a field to change what the index says. ``advertised`` is a false digest."""

    filename: str
    data: bytes
    requires_python: str | None = None
    yanked: bool | str = False
    uploaded: str | None = "2024-01-01T00:00:00Z"
    advertised: str | None = None

    @property
    def sha256(self):
        return hashlib.sha256(self.data).hexdigest()

    @property
    def project(self):
        return (parse_wheel_filename if self.filename.endswith(".whl") else parse_sdist_filename)(self.filename)[0]

    @property
    def metadata(self):
        with contextlib.suppress(zipfile.BadZipFile, StopIteration), zipfile.ZipFile(io.BytesIO(self.data)) as wheel:
            return wheel.read(next(name for name in wheel.namelist() if METADATA.fullmatch(name)))
        return None


def _server_on_unused_port():
    """Tests share a cache that is keyed by URL, so an index on an earlier one's port would inherit its pages."""
    while (server := _Server(("127.0.0.1", 0), _Handler)).server_port in _USED_PORTS:
        server.server_close()
    _USED_PORTS.add(server.server_port)
    return server


class Index:
    """
    ``json``: serve PEP 691 as well as HTML. ``metadata``: serve PEP 658. ``digest``: the algorithm on pages, or None.
    ``max_age``: send cache headers. ``login``: the (user, password) to demand. ``absent``: the status for no such name.
    ``ranges``: honour Range. ``tls``: an SSLContext. All but ``tls`` can be changed later. ``requests`` logs each path.
    """

    def __init__(
        self, *, json=True, metadata=True, digest="sha256", max_age=None, login=None, absent=404, ranges=True, tls=None
    ):
        self.json, self.metadata, self.digest, self.max_age = json, metadata, digest, max_age
        self.login, self.absent, self.ranges = login, absent, ranges
        self.files, self._by_filename, self.requests, self._faults = {}, {}, [], []
        self.statuses = {}  # PEP 792, by project.
        self._server = _server_on_unused_port()
        self._server.index = self
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.base = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.base}/simple"
        self._thread = threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True)
        self._thread.start()

    def close(self):
        """Also how a test takes the index down."""
        self._server.shutdown()
        self._server.server_close()

    def url_with(self, user_info):
        return self.url.replace("://", f"://{user_info}@")

    def url_of(self, file):
        return f"{self.base}/files/{quote(file.filename)}"

    def add(self, path, **fields):
        """Publish a file from the disk. A file of the same name is replaced."""
        return self.publish(File(Path(path).name, Path(path).read_bytes(), **fields))

    def publish(self, file):
        self.files.setdefault(file.project, {})[file.filename] = self._by_filename[file.filename] = file
        return file

    def remove(self, file):
        del self.files[file.project][file.filename], self._by_filename[file.filename]

    def wheel(self, name, version="1.0", tag="py3-none-any", *, yanked=False, uploaded=File.uploaded, **contents):
        """``contents`` are those of ``build_wheel``: files, requires, requires_python, headers."""
        with tempfile.TemporaryDirectory() as folder:
            path = build_wheel(folder, name, version, tag, describe=False, **contents)
            return self.add(path, requires_python=contents.get("requires_python"), yanked=yanked, uploaded=uploaded)

    def sdist(self, name, version="1.0", *, requires=(), requires_python=None, dynamic=None, **fields):
        """``dynamic`` is a Python expression for the dependencies, which then are known only to a build."""
        stem = f"{canonicalize_name(name).replace('-', '_')}-{version}"
        bare = metadata_text(name, version, (), requires_python)
        static = metadata_text(name, version, requires, requires_python)
        members = {
            "PKG-INFO": bare + "Dynamic: Requires-Dist\n" if dynamic else static,
            "pyproject.toml": '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n',
            "backend.py": BACKEND.format(stem=stem, metadata=bare, requires=f"({dynamic or list(requires)})"),
        }
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
            for member, text in members.items():
                entry = tarfile.TarInfo(f"{stem}/{member}")
                entry.size = len(text.encode())
                archive.addfile(entry, io.BytesIO(text.encode()))
        return self.publish(File(f"{stem}.tar.gz", buffer.getvalue(), requires_python, **fields))

    def fail(self, status, *, times=None, path=""):
        """Answer ``status`` where the path contains ``path``: always, or so many times. Status 0 drops the line."""
        self._faults.append([status, float("inf") if times is None else times, path])

    def heal(self):
        self._faults.clear()

    def downloads(self):
        return [unquote(path[7:]) for path in self.requests if re.fullmatch(r"/files/.*(?<!\.metadata)", path)]

    def answer(self, path, headers):
        self.requests.append(path)
        for fault in self._faults:
            if fault[1] > 0 and fault[2] in path:
                fault[1] -= 1
                return fault[0], "text/plain", b"fault"
        if (
            self.login
            and headers["Authorization"] != "Basic " + base64.b64encode(":".join(self.login).encode()).decode()
        ):
            return 401, "text/plain", b"who are you?"
        _, kind, name, *_ = [*unquote(path).split("/"), ""]
        if kind == "simple" and name in self.files:
            files = list(self.files[name].values())
            if self.json and JSON_TYPE in headers.get("Accept", ""):
                return 200, JSON_TYPE, self._json_page(name, files).encode()
            status = f'<meta name="pypi:project-status" content="{self.statuses.get(name, "active")}">'
            return 200, "text/html", "\n".join(["<!DOCTYPE html>", status, *map(self._anchor, files)]).encode()
        if kind == "files" and (file := self._by_filename.get(name.removesuffix(".metadata"))):
            body = file.data if name == file.filename else self.metadata and file.metadata
            return (200, "application/octet-stream", body) if body else (404, "text/plain", b"")
        return self.absent, "text/plain", b"not here"

    def _hashes(self, file):
        return {self.digest: file.advertised or hashlib.new(self.digest, file.data).hexdigest()} if self.digest else {}

    def _has_metadata(self, file):
        return self.metadata and file.filename.endswith(".whl")

    def _json_page(self, name, files):
        entries = [
            {
                "filename": file.filename,
                "url": f"../../files/{quote(file.filename)}",
                "hashes": self._hashes(file),
                "requires-python": file.requires_python,
                "yanked": file.yanked,
                "size": len(file.data),
                "upload-time": file.uploaded,
                "core-metadata": self._has_metadata(file),
            }
            for file in files
        ]
        status = {"status": self.statuses.get(name, "active")}
        return json.dumps({"meta": {"api-version": "1.1"}, "name": name, "files": entries, "project-status": status})

    def _anchor(self, file):
        fragment = "".join(f"#{algorithm}={value}" for algorithm, value in self._hashes(file).items())
        attributes = {
            "href": f"../../files/{quote(file.filename)}{fragment}",
            "data-requires-python": file.requires_python,
            "data-yanked": "" if file.yanked is True else file.yanked or None,
            "data-core-metadata": "true" if self._has_metadata(file) else None,
        }
        text = " ".join(f'{key}="{html.escape(value)}"' for key, value in attributes.items() if value is not None)
        return f"<a {text}>{file.filename}</a><br>"


class _Server(ThreadingHTTPServer):
    request_queue_size = 256

    def handle_error(self, request, client_address):
        """Clients hang up early as a matter of course."""


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        index = self.server.index
        status, kind, body = index.answer(self.path, self.headers)
        if not status:
            self.close_connection = True
            return
        headers = {"Content-Type": kind, **({"WWW-Authenticate": 'Basic realm="index"'} if status == 401 else {})}
        if status == 200 and index.max_age is not None:
            headers |= {"Cache-Control": f"max-age={index.max_age}", "ETag": f'"{hashlib.md5(body).hexdigest()}"'}
            if self.headers["If-None-Match"] == headers["ETag"]:
                status, body = 304, b""
        if status == 200 and index.ranges and self.path.startswith("/files/"):
            headers["Accept-Ranges"] = "bytes"
            if wanted := re.fullmatch(r"bytes=(\d*)-(\d*)", self.headers.get("Range", "")):
                first = int(wanted[1]) if wanted[1] else max(len(body) - int(wanted[2]), 0)
                part = body[first : int(wanted[2]) + 1 if wanted[1] and wanted[2] else None]
                headers["Content-Range"] = f"bytes {first}-{first + len(part) - 1}/{len(body)}"
                status, body = 206, part
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
