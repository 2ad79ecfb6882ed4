import http.client
import json
import os
import socket
import subprocess
import sys
import time
from importlib.resources import files

import cv2
import numpy as np
import psutil
import pytest
import toys
from prometheus_client.parser import text_string_to_metric_families
from websockets.exceptions import ConnectionClosed

import facepad


def run(*arguments):
    call = [sys.executable, "-m", "facepad", *map(str, arguments)]
    return subprocess.run(call, capture_output=True, text=True, timeout=120, env=os.environ | {"FACEPAD_API_KEY": ""})


def total(client, name, **labels):
    """A metric as a new connection sees it, which any worker may answer."""
    families = text_string_to_metric_families(client.get("/metrics", headers={"connection": "close"}).text)
    samples = [sample for family in families for sample in family.samples if sample.name == name]
    return sum(sample.value for sample in samples if labels.items() <= sample.labels.items())


def test_cli_python_and_http_agree_on_the_bundled_model(command):
    picture = files("facepad") / "examples" / "astronaut.jpg"
    _, client = command()
    by_http = client.post("/v1/check", files={"file": ("astronaut.jpg", picture.read_bytes())}).json()
    by_python = facepad.load(threads=1).check(picture).to_dict()
    assert by_python["score"] is not None
    assert by_http == {"path": "astronaut.jpg", **by_python}
    assert json.loads(run("check", picture, "--json", "--threads", 1).stdout) == {"path": str(picture), **by_python}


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
    for connection in in_flight:
        connection.sendall(live)
        response = http.client.HTTPResponse(connection)
        response.begin()
        assert json.load(response)["verdict"] == "bona_fide"
    assert process.wait(60) == 0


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
