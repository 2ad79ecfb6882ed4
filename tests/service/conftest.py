"""Real servers on free loopback ports: in a thread where that suffices, and by the command where it does not."""

import os
import re
import socket
import subprocess
import sys
import threading
from contextlib import ExitStack

import httpx
import pytest
import toys
import uvicorn
from websockets.sync.client import connect

from facepad.service import KEY_VARIABLE, Options, create_app


@pytest.fixture(scope="session")
def toy():
    return toys.tint_model()


@pytest.fixture(scope="session")
def toy_file(toy, tmp_path_factory):
    path = tmp_path_factory.mktemp("model") / "toy.onnx"
    toy.save(path)
    return path


@pytest.fixture(scope="session")
def live():
    return toys.jpeg(toys.live())


@pytest.fixture(scope="session")
def screen():
    return toys.jpeg(toys.screen())


@pytest.fixture(scope="session")
def key():
    return "the-key/of+these=tests"


@pytest.fixture(scope="module")
def serve(toy):
    """Starts a service and gives a client of it."""
    with ExitStack() as stack:

        def start(model=toy, **options):
            app = create_app(model, Options(**options))
            listener = socket.create_server(("127.0.0.1", 0))
            server = uvicorn.Server(uvicorn.Config(app, log_config=None, proxy_headers=False))
            url = f"http://127.0.0.1:{listener.getsockname()[1]}"
            thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
            thread.start()
            stack.callback(thread.join, 30)
            stack.callback(setattr, server, "should_exit", True)
            return stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=60))

        yield start


@pytest.fixture(scope="module")
def client(serve):
    return serve()


@pytest.fixture
def command():
    """Runs `facepad serve`, and gives its process and a client of it."""
    with ExitStack() as stack:

        def start(*arguments, key=""):
            process = subprocess.Popen(
                [sys.executable, "-m", "facepad", "serve", "--port", "0", *map(str, arguments)],
                env=os.environ | {KEY_VARIABLE: key},
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
            greeting = process.stdout.readline()
            assert "Serving on" in greeting, greeting + process.stdout.read()
            url = re.search(r"http://\S+", greeting)[0]
            return process, stack.enter_context(httpx.Client(base_url=url, trust_env=False, timeout=120))

        yield start


@pytest.fixture
def begin_upload():
    """Sends only the head of a check. The service answers "100 Continue" once it has given the request a place."""
    with ExitStack() as stack:

        def begin(client, length):
            connection = socket.create_connection((client.base_url.host, client.base_url.port), timeout=60)
            stack.enter_context(connection)
            head = f"POST /v1/check HTTP/1.1\r\nHost: localhost\r\nExpect: 100-continue\r\nContent-Length: {length}"
            connection.sendall(head.encode() + b"\r\n\r\n")
            return connection, int(connection.recv(4096).split()[1])

        yield begin


@pytest.fixture(scope="session")
def stream():
    """Opens the WebSocket of a client's service."""
    return lambda client, query="", **how: connect(
        f"ws://{client.base_url.netloc.decode()}/v1/stream{query}", proxy=None, **how
    )
