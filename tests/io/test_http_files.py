import random
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from cbtext_spark.io import http_files

CONTENT = random.Random(0).randbytes(500_000)


class CuttingHandler(BaseHTTPRequestHandler):
    """Serves `server.content` with ranges, and ends each response after `server.limit` bytes."""

    def do_GET(self):
        server = self.server
        is_current = self.headers["If-Range"] == server.tag
        start = int(self.headers["Range"][6:-1]) if is_current else 0
        server.starts.append(start)
        if len(server.starts) == server.silent_request:
            server.finished.wait()
            return
        size = len(server.content)
        self.send_response(206 if start else 200)
        self.send_header("ETag", server.tag)
        self.send_header("Content-Length", size - start)
        self.send_header("Content-Range", f"bytes {start}-{size - 1}/{size}")
        self.end_headers()
        self.wfile.write(server.content[start : start + server.limits.pop(0)])


@pytest.fixture
def server():
    with ThreadingHTTPServer(("127.0.0.1", 0), CuttingHandler) as server:
        vars(server).update(content=CONTENT, tag='"1"', starts=[], silent_request=None)
        server.finished = threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}/a.zip"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.finished.set()
        server.shutdown()


def test_cut_and_timed_out_transfers_resume(server, tmp_path, monkeypatch):
    monkeypatch.setattr(http_files, "TIMEOUT_SECONDS", 2)
    server.limits = [100_000] * 5
    server.silent_request = 2
    assert http_files.fetch_file(server.url, tmp_path / "a.zip", print).read_bytes() == CONTENT
    assert server.starts == [0, 100_000, 100_000, 200_000, 300_000, 400_000]
    assert [path.name for path in tmp_path.iterdir()] == ["a.zip"]


@pytest.mark.parametrize("has_changed", [False, True])
def test_a_later_command_resumes_only_the_same_version(server, tmp_path, has_changed):
    server.limits = [1000, 0, 0, 0, len(CONTENT)]
    with pytest.raises(http_files.TruncatedError):
        http_files.fetch_file(server.url, tmp_path / "a.zip", print)
    assert not (tmp_path / "a.zip").exists()
    if has_changed:
        server.content = CONTENT[::-1]
        server.tag = '"2"'
    path = http_files.fetch_file(server.url, tmp_path / "a.zip", print)
    assert path.read_bytes() == server.content
    assert server.starts[-1] == (0 if has_changed else 1000)
