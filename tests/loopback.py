"""A server on this machine, for the tests of downloads."""

import contextlib
import hashlib
import http.server
import io
import os
import tarfile
import threading
from unittest import mock


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        name = self.path[1:].partition("?")[0]
        self.server.requests.append(name)
        answer = self.server.files.get(name, 404)
        answer = answer.pop(0) if isinstance(answer, list) else answer
        if isinstance(answer, int):
            return self.send_error(answer)
        data, length = answer if isinstance(answer, tuple) else (answer, len(answer))
        self.send_response(200)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def serving(files):
    """An answer is bytes, (bytes, the length to claim), a status, or a list of these in turn."""
    with (
        http.server.HTTPServer(("127.0.0.1", 0), _Handler) as server,
        mock.patch.dict(os.environ, no_proxy="127.0.0.1"),
    ):
        server.files, server.requests = files, []
        server.url = f"http://127.0.0.1:{server.server_port}/"
        thread = threading.Thread(target=server.serve_forever, args=(0.01,))
        thread.start()
        try:
            yield server
        finally:
            server.shutdown()
            thread.join()


def md5(data):
    return hashlib.md5(data).hexdigest()


def tar_of(files):
    """A compressed archive. A string in place of a file's bytes makes a symbolic link."""
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, data in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(data, str):
                member.type, member.linkname, data = tarfile.SYMTYPE, data, b""
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    return buffer.getvalue()
