import http.client
import json
import os
import socket
import subprocess
import sys
import time
from contextlib import suppress
from hashlib import sha256
from importlib.resources import files

import cv2
import numpy as np
import psutil
import pytest
import toys
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed

import facepad
from facepad.service.server import _listen


def run(*arguments):
    call = [sys.executable, "-m", "facepad", *map(str, arguments)]
    return subprocess.run(call, capture_output=True, text=True, timeout=120, env=os.environ | {"FACEPAD_API_KEY": ""})


def total(client, name, **labels):
    """A metric as a new connection sees it, which any worker may answer."""
    families = text_string_to_metric_families(client.get("/metrics", headers={"connection": "close"}).text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def wait_until_refused(client):
    with pytest.raises(ConnectionRefusedError):
        for _ in range(50):
            with suppress(ConnectionResetError):
                socket.create_connection((client.base_url.host, client.base_url.port), timeout=5).close()
            time.sleep(0.1)


def test_cli_python_and_http_agree_on_the_bundled_model(command):
    picture = files("facepad") / "examples" / "astronaut.jpg"
    _, client = command()
    by_http = client.post("/v1/check", files={"file": ("astronaut.jpg", picture.read_bytes())}).json()
    by_python = facepad.load(threads=1).check(picture).to_dict()
    assert by_python["score"] is not None
    assert by_http.pop("model") == sha256(facepad.load().content).hexdigest()[:12]
    assert by_http == {"path": "astronaut.jpg", **by_python}
    assert json.loads(run("check", picture, "--json", "--threads", 1).stdout) == {"path": str(picture), **by_python}


def test_connections_send_at_once_whatever_the_event_loop():
    with _listen("127.0.0.1", 0) as listener, socket.create_connection(listener.getsockname()):
        connection, _ = listener.accept()
        with connection:
            assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_the_service_judges_at_the_point_it_is_given(command, toy_file, live):
    _, client = command("--model", toy_file, "--at", "threshold=1.5")
    answer = client.post("/v1/check", content=live).json()
    assert (answer["verdict"], answer["threshold"]) == ("attack", 1.5)


def test_limits_are_tighter_than_the_librarys_and_nothing_is_logged(command, stream, toy_file, live, tmp_path):
    process, client = command("--model", toy_file, "--max-upload", 1)
    large = cv2.imencode(".png", np.zeros((5000, 5300), np.uint8))[1].tobytes()
    long = toys.write_video(tmp_path / "long.mp4", [np.zeros((32, 32, 3), np.uint8)] * 62, rate=1).read_bytes()
    for content, unit in ((large, "pixels"), (long, "seconds"), (bytes(2**20 + 1), "bytes")):
        answer = client.post("/v1/check", content=content)
        assert answer.status_code == 413
        assert unit in answer.json()["detail"]
    client.post("/v1/check", files={"file": ("visitor.jpg", live)})
    client.post("/v1/check", content=live, headers={"content-type": "multipart/form-data; boundary=b"})
    assert total(client, "facepad_requests_total", route="/v1/check", status="413") == 3
    with stream(client) as frames, pytest.raises(ConnectionClosed):
        frames.send(bytes(4 * 2**20 + 1))
        frames.recv(60)
    process.terminate()
    assert process.stdout.read() == ""


@pytest.mark.skipif(os.name == "nt", reason="Windows has no SIGTERM")
@pytest.mark.parametrize("workers", [1, 2])
def test_sigterm_finishes_the_requests_in_flight(command, begin_upload, toy_file, live, workers):
    process, client = command("--model", toy_file, "--workers", workers)
    in_flight = [begin_upload(client, len(live))[0] for _ in range(3)]
    with socket.create_connection((client.base_url.host, client.base_url.port), timeout=60) as idle:
        idle.sendall(b"GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n")
        idle.recv(1)
        process.terminate()
        # An idle connection is closed when shutting down begins.
        while idle.recv(4096):
            pass
    wait_until_refused(client)
    for connection in in_flight:
        connection.sendall(live)
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert json.load(response)["verdict"] == "bona_fide"
    assert process.wait(60) == 0


def test_workers_stop_when_their_parent_is_killed(command, toy_file):
    process, client = command("--model", toy_file, "--workers", 2)
    assert client.get("/healthz").status_code == 200
    children = psutil.Process(process.pid).children()
    process.kill()
    try:
        # The pipe ends when the last process that writes to it does.
        process.communicate(timeout=60)
        wait_until_refused(client)
    finally:
        for child in children:
            with suppress(psutil.NoSuchProcess):
                child.kill()


def test_an_embedded_app_has_the_services_limits_and_changes_no_one_elses(serve, stream, toy):
    large, thin = (cv2.imencode(".png", np.zeros(shape, np.uint8))[1].tobytes() for shape in [(5000, 5300), (9, 999)])
    client = serve()
    for content, words in [(large, "26,000,000"), (thin, "100 times as long")]:
        answer = client.post("/v1/check", content=content)
        assert answer.status_code == 413 and words in answer.json()["detail"]
        with stream(client) as frames:
            frames.send(content)
            assert words in frames.recv(60)
        assert toy.check(content).reason == "too_dark"


def test_metrics_add_up_over_workers_and_outlive_them(command, toy_file, live, screen):
    process, client = command("--model", toy_file, "--workers", 2)
    for content in (live, live, screen, b"neither"):
        client.post("/v1/check", content=content, headers={"connection": "close"})
    workers = [child for child in psutil.Process(process.pid).children() if "spawn_main" in " ".join(child.cmdline())]
    assert len(workers) == 2
    for worker in workers:
        worker.kill()
    time.sleep(0.2)
    client.post("/v1/check", content=live, headers={"connection": "close"})
    assert total(client, "facepad_verdicts_total", verdict="bona_fide") == 3
    assert total(client, "facepad_verdicts_total", verdict="attack") == 1
    assert total(client, "facepad_requests_total", route="/v1/check", status="422") == 1
    assert total(client, "facepad_request_seconds_count", route="/v1/check") == 5
    model = sha256(toy_file.read_bytes()).hexdigest()[:12]
    assert total(client, "facepad_model_info", model=model, recipe="toy", threshold="0.5") == 1
    assert [total(client, "facepad_score_bucket", model=model, le=edge) for edge in ("0.5", "1.0")] == [1, 4]


def test_what_prevents_a_start_is_said_plainly(toy_file, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        for arguments, cause in [
            (("--model", toy_file), "Choose another --port"),
            (("--model", tmp_path / "none.onnx", "--workers", 2), "no such model file"),
        ]:
            outcome = run("serve", "--port", port, *arguments)
            assert outcome.returncode == 2
            assert cause in outcome.stderr
            assert "Traceback" not in outcome.stderr
