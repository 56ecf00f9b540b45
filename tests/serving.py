"""A loopback web server for the files of a folder, which keeps a log and misbehaves when told to."""

import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote, urlsplit


class Server(ThreadingHTTPServer):
    """`trouble(request)` may return a status with headers, or "drop", to answer with in place of the file."""

    request_queue_size = 128

    def __init__(self, folder, delay=0.0):
        super().__init__(("127.0.0.1", 0), Handler)
        self.folder, self.delay, self.trouble = folder, delay, lambda request: None
        self.log, self.busy, self.busiest, self.lock = [], 0, 0, threading.Lock()
        self.url = f"http://127.0.0.1:{self.server_port}"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *error):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, address):
        """Clients hang up."""

    def times(self, name):
        """When a file was asked for with GET."""
        return [when for method, asked, _, when in self.log if (method, asked) == ("GET", name)]

    def downloads(self):
        return sorted(name for method, name, status, _ in self.log if (method, status) == ("GET", 200))


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server, self.name = self.server, unquote(urlsplit(self.path).path).lstrip("/")
        with server.lock:
            server.busy += 1
            server.busiest = max(server.busiest, server.busy)
        time.sleep(server.delay)
        trouble, file = server.trouble(self), server.folder / self.name
        with server.lock:
            server.busy -= 1
        if trouble == "drop":
            server.log.append((self.command, self.name, 0, time.time()))
        elif trouble or not file.is_file():
            self.answer(*(trouble or (404, {})), b"")
        else:
            self.send_file(file)

    do_HEAD = do_GET

    def send_file(self, file):
        body, headers = file.read_bytes(), {"ETag": f'"{file.stat().st_mtime_ns}"'}
        if wanted := self.headers.get("Range"):
            first, last = map(int, wanted.removeprefix("bytes=").split("-"))
            self.answer(206, {"Content-Range": f"bytes {first}-{last}/{len(body)}"}, body[first : last + 1])
        else:
            self.answer(200, headers, body)

    def answer(self, status, headers, body):
        self.server.log.append((self.command, self.name, status, time.time()))
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body if self.command == "GET" else b"")

    def log_message(self, *arguments):
        pass
