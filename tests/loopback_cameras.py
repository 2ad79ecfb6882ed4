"""Cameras on 127.0.0.1 that follow a script: one function for each connection, in turn."""

import base64
import re
import socketserver
import ssl
import struct
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from fractions import Fraction

import av
import cv2
import numpy as np

RATE = 25


def gray(number):
    """A picture whose brightness tells which it is."""
    return np.full((64, 96, 3), number, np.uint8)


def shade(frame):
    return float(frame.planes["color"].mean())


class _Connection(socketserver.StreamRequestHandler):
    def setup(self):
        if self.server.tls:
            self.request = self.server.tls.wrap_socket(self.request, server_side=True)
        super().setup()
        self.sent = 0

    def finish(self):
        super().finish()
        self.request.close()

    def read_request(self):
        request = b"\n".join(iter(lambda: self.rfile.readline().strip(), b"")).decode()
        self.server.requests.append(request)
        return request

    def is_admitted(self, request):
        return not self.server.login or base64.b64encode(self.server.login.encode()).decode() in request

    def run_script(self):
        with suppress(OSError):
            self.server.scripts.pop(0)(self)

    def play(self, pictures, until=lambda: False):
        """Send at the camera's own rate."""
        start = time.monotonic()
        for number, picture in enumerate(pictures):
            if self.server.closed.wait(start + number / RATE - time.monotonic()) or until():
                return
            self.send(picture)

    def stall(self):
        self.server.closed.wait()


class Mjpeg(_Connection):
    schemes = ("http", "https")

    def handle(self):
        if not self.is_admitted(self.read_request()):
            self.wfile.write(b'HTTP/1.0 401 Unauthorized\r\nWWW-Authenticate: Basic realm="door"\r\n\r\n')
        elif self.server.scripts:
            self.wfile.write(b"HTTP/1.0 200 OK\r\nContent-Type: multipart/x-mixed-replace;boundary=cut\r\n\r\n")
            self.run_script()

    def send(self, picture):
        jpeg = cv2.imencode(".jpg", picture[..., ::-1])[1].tobytes()
        self.wfile.write(b"--cut\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n%b\r\n" % (len(jpeg), jpeg))


class Rtsp(_Connection):
    schemes = ("rtsp", "rtsps")
    encoder = None
    packets = 0

    def handle(self):
        description = "v=0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:track\r\n"
        while self.server.scripts and (request := self.read_request()):
            admitted = self.is_admitted(request)
            status = "200 OK" if admitted else '401 Unauthorized\r\nWWW-Authenticate: Basic realm="door"'
            body = description if admitted and request.startswith("DESCRIBE") else ""
            self.wfile.write(
                f"RTSP/1.0 {status}\r\n{re.search(r'CSeq: [0-9]+', request)[0]}\r\nSession: 1\r\n"
                f"Transport: RTP/AVP/TCP;interleaved=0-1\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
            )
            if admitted and request.startswith("PLAY"):
                self.run_script()
                break

    def send(self, picture):
        if self.encoder is None:
            self.encoder = av.CodecContext.create("libx264", "w")
            self.encoder.height, self.encoder.width = picture.shape[:2]
            self.encoder.pix_fmt, self.encoder.time_base, self.encoder.thread_count = "yuv420p", Fraction(1, RATE), 1
            options = "keyint=50:scenecut=0:slice-max-size=1400"
            self.encoder.options = {"tune": "zerolatency", "preset": "ultrafast", "qp": "10", "x264-params": options}
        frame = av.VideoFrame.from_ndarray(picture, "rgb24")
        frame.pts = self.sent
        for packet in self.encoder.encode(frame):
            for unit in (part.rstrip(b"\0") for part in bytes(packet).split(b"\0\0\1")[1:]):
                stamp = 90000 // RATE * self.sent
                self.wfile.write(
                    struct.pack(">cBHBBHII", b"$", 0, 12 + len(unit), 128, 96, self.packets, stamp, 1) + unit
                )
                self.packets += 1
        self.sent += 1


class _Server(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def handle_error(self, request, client_address):
        """A client that refuses the certificate, or hangs up, is what some tests are about."""


@contextmanager
def serving(kind, *scripts, login="", certificate=None):
    """`certificate` is a PEM file with its key. Once the scripts are used up, the camera hangs up on every caller."""
    with _Server(("127.0.0.1", 0), kind) as server:
        server.scripts, server.login, server.requests, server.tls = list(scripts), login, [], None
        server.closed = threading.Event()
        if certificate:
            server.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            server.tls.load_cert_chain(certificate, certificate.with_suffix(".key"))
        server.scheme, server.place = kind.schemes[bool(certificate)], f"127.0.0.1:{server.server_address[1]}"
        server.url = f"{server.scheme}://{server.place}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield server
        finally:
            server.closed.set()
            server.shutdown()


def self_signed(file, name):
    """Write a certificate for `name`, such as IP:127.0.0.1, with its key beside it."""
    key = ["-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1", "-nodes", "-keyout", file.with_suffix(".key")]
    names = ["-subj", f"/CN={file.stem}", "-addext", f"subjectAltName={name}"]
    subprocess.run(["openssl", "req", "-x509", *key, *names, "-out", file], check=True, capture_output=True)
    return file
