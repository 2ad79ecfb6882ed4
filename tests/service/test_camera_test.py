import base64
import http.client

import numpy as np
import pytest
import toys

from facepad.runtime import Model


def recording(field, picture):
    return [(field, toys.jpeg(np.roll(picture, shift, axis=1))) for shift in range(12)]


def test_the_adapted_model_comes_back_and_the_served_one_stays(serve, live, screen, tmp_path, monkeypatch):
    monkeypatch.setenv("FACEPAD_CACHE", str(tmp_path))
    client = serve(toys.lenient_model())
    blank = ("print", toys.jpeg(np.full((99, 99, 3), 128, np.uint8)))
    pictures = [*recording("bona_fide", toys.live()), *recording("replay", toys.screen()), blank]
    report = client.post("/v1/camera-test", files=pictures).json()
    assert (report["before"]["apcer"], report["after"]["bpcer"], report["skipped"]) == (1, 0, 1)
    served = report["served"]["counts"]["attack"]
    assert (served["total"], served["accepted"], served["no_response"]) == (13, 12, 1)
    assert report["after"]["apcer_by_type"] == {"replay": 0}
    adapted = Model(base64.b64decode(report["model"]), threads=1)
    assert adapted.check(live)
    assert not adapted.check(screen)
    assert client.post("/v1/check", content=screen).json()["verdict"] == "bona_fide"
    assert not list(tmp_path.iterdir())


def test_a_refusal_to_adapt_comes_with_the_served_models_errors(client):
    swapped = [*recording("bona_fide", toys.screen()), *recording("replay", toys.live())]
    answer = client.post("/v1/camera-test", files=swapped)
    assert (answer.status_code, answer.json().keys()) == (422, {"detail", "served"})
    assert (answer.json()["served"]["bpcer"], answer.json()["served"]["apcer"]) == (1, 1)


def test_each_picture_is_scored_once(client, monkeypatch):
    seen, infer = [], Model.infer
    monkeypatch.setattr(Model, "infer", lambda model, crops, names: seen.append(crops) or infer(model, crops, names))
    assert client.post("/v1/camera-test", files=recording("bona_fide", toys.live())).status_code == 200
    assert len(seen) == len({crops.tobytes() for crops in seen}) >= 12


def test_pictures_without_a_face_are_counted_and_refused(client):
    answer = client.post("/v1/camera-test", files={"print": toys.jpeg(np.full((99, 99, 3), 128, np.uint8))})
    assert (answer.status_code, answer.json()["served"]["counts"]["attack"]["no_response"]) == (422, 1)


def test_too_few_pictures_are_named(client, live):
    answer = client.post("/v1/camera-test", files={"bona_fide": live})
    assert answer.status_code == 422
    assert "at least" in answer.json()["detail"]


@pytest.mark.parametrize("header", ["Forwarded", "X-Forwarded-For", "X-Forwarded-Proto", "X-Real-IP", "Via"])
def test_it_is_off_behind_a_proxy(client, live, header):
    assert client.get("/v1/service").json()["why_no_camera_test"] is None
    assert "proxy" in client.get("/v1/service", headers={header: "127.0.0.1"}).json()["why_no_camera_test"]
    assert client.post("/v1/camera-test", files={"bona_fide": live}, headers={header: "127.0.0.1"}).status_code == 403


def test_it_is_off_behind_a_proxy_that_speaks_http_1_0(client):
    connection = http.client.HTTPConnection(client.base_url.host, client.base_url.port)
    connection._http_vsn_str = "HTTP/1.0"
    connection.request("POST", "/v1/camera-test")
    assert connection.getresponse().status == 403


def test_it_is_off_wherever_a_key_is_set(serve, key, live):
    headers = {"authorization": f"Bearer {key}"}
    assert serve(api_key=key).post("/v1/camera-test", files={"bona_fide": live}, headers=headers).status_code == 403


@pytest.mark.parametrize(
    ("card", "cause"), [({"descriptor": "lbp"}, "no network"), ({"channels": ("depth",)}, "colour")]
)
def test_it_is_not_offered_for_a_model_that_it_cannot_adapt(serve, card, cause):
    assert cause in serve(toys.tint_model(**card)).get("/v1/service").json()["why_no_camera_test"]
