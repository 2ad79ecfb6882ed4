import json

import pytest
import toys
from websockets.exceptions import InvalidStatus

from facepad.errors import InputError
from facepad.service import Options


@pytest.mark.parametrize("host", ["0.0.0.0", "::", "", "192.0.2.1", "localhost.example"])
def test_other_addresses_need_a_key(host, key):
    with pytest.raises(InputError, match="FACEPAD_API_KEY"):
        Options(host=host)
    assert key not in repr(Options(host=host, api_key=key))


def test_a_guessable_key_is_refused():
    with pytest.raises(InputError, match="16 to 256"):
        Options(api_key="secret")


def test_the_key_closes_all_but_the_page_and_health(serve, key, live):
    client = serve(api_key=key)
    for path in ("/", "/static/main.js", "/healthz", "/openapi.json", "/v1/service"):
        assert client.get(path).status_code == 200
    for wrong in (b"", b"Bearer", f"Bearer {key}x".encode(), f"Basic {key}".encode(), b"Bearer \xe9"):
        for method, path in [("POST", "/v1/check"), ("POST", "/v1/explain"), ("GET", "/v1/model"), ("GET", "/metrics")]:
            assert client.request(method, path, headers={"authorization": wrong}).status_code == 401
    proxied = {"authorization": f"Bearer {key}", "host": "faces.example", "origin": "https://faces.example"}
    assert client.post("/v1/check", content=live, headers=proxied).json()["verdict"] == "bona_fide"


def test_the_stream_needs_the_key(serve, stream, key, live):
    client = serve(api_key=key)
    for wrong in ({}, {"subprotocols": ["facepad", "key.00"]}):
        with pytest.raises(InvalidStatus, match="403"), stream(client, **wrong):
            pass
    header = {"additional_headers": {"Authorization": f"Bearer {key}"}}
    for right in (header, {"subprotocols": ["facepad", f"key.{key.encode().hex()}"]}):
        with stream(client, **right) as socket:
            socket.send(live)
            assert json.loads(socket.recv())["reason"] == "too_few_frames"


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:8000", None, 200),
        ("[::1]:8000", "http://[::1]:8000", 200),
        ("LocalHost", "http://localhost", 200),
        ("other.example:8000", None, 403),
        ("other.example:8000", "http://other.example:8000", 403),
        ("127.0.0.1.other.example", None, 403),
        ("other.example@localhost", None, 403),
        ("localhost:8000", "https://other.example", 403),
        ("localhost:8000", "http://localhost:3000", 403),
        ("localhost:8000", "null", 403),
    ],
)
def test_without_a_key_other_sites_are_kept_out(client, host, origin, status):
    headers = {"host": host} | ({"origin": origin} if origin else {})
    assert client.get("/v1/model", headers=headers).status_code == status


def test_other_sites_get_no_stream(client, stream):
    with pytest.raises(InvalidStatus, match="403"), stream(client, origin="https://other.example"):
        pass


def test_verdict_only_gives_no_score_by_any_route(serve, stream, live, screen, tmp_path):
    client = serve(verdict_only=True)
    video = toys.write_video(tmp_path / "live.mp4", toys.swaying(*[toys.live()] * 3)).read_bytes()
    answers = [client.post("/v1/check", content=content).json() for content in (live, screen, video)]
    with stream(client) as socket:
        for _ in range(3):
            socket.send(screen)
            answers.append(json.loads(socket.recv()))
    verdicts = ["bona_fide", "attack", "bona_fide", "undetermined", "attack", "attack"]
    assert [answer["verdict"] for answer in answers] == verdicts
    told = {"path", "model", "verdict", "reason", "advice", "box", "best_frame", "best_box", "attempt", "final"}
    assert set().union(*answers) == told
    assert client.post("/v1/explain", content=live).status_code == 403
    assert client.post("/v1/camera-test", files={"bona_fide": live}).status_code == 403
    assert "score" not in client.get("/metrics").text


def test_only_the_pages_own_files_are_served(client):
    assert "default-src 'none'" in client.get("/").headers["content-security-policy"]
    for path in ("/static/..%2Fapp.py", "/static/app.py", "/docs"):
        assert client.get(path).status_code == 404
