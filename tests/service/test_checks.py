import base64
import io
import socket
import tempfile
from concurrent.futures import ThreadPoolExecutor
from hashlib import sha256

import numpy as np
import pytest
import toys
from PIL import Image


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def answer_for(model, source):
    return model.check(source).to_dict() | {"model": sha256(model.content).hexdigest()[:12]}


def test_every_way_to_send_a_picture_gives_the_librarys_result(client, toy, live):
    expected = answer_for(toy, live)
    assert expected["verdict"] == "bona_fide"
    for field in ("file", "color"):
        assert client.post("/v1/check", files={field: ("é.jpg", live)}).json() == {"path": "é.jpg", **expected}
    for content_type in ("image/jpeg", "application/x-www-form-urlencoded", "application/json"):
        answer = client.post("/v1/check", content=live, headers={"content-type": content_type})
        assert answer.json() == {"path": None, **expected}
    assert client.post("/v1/check", content=iter([live[:999], live[999:]])).json()["score"] == expected["score"]


def test_a_video_is_pooled(client, toy, tmp_path):
    video = toys.write_video(tmp_path / "screen.mp4", [toys.screen()] * 4)
    answer = client.post("/v1/check", content=video.read_bytes()).json()
    assert (answer["verdict"], answer["attack_type"], len(answer["frames"])) == ("attack", "replay", 4)
    assert answer == {"path": None, **answer_for(toy, video)}


def test_channels_come_in_fields_of_their_own(serve, live):
    client = serve(toys.tint_model(channels=("color", "depth")))
    depth = npy(np.random.default_rng(0).integers(500, 700, toys.live().shape[:2], np.uint16))
    both = client.post("/v1/check", files={"depth": ("d.npy", depth), "color": ("c.jpg", live)}).json()
    assert (both["path"], both["verdict"]) == ("c.jpg", "bona_fide")
    assert client.post("/v1/check", content=live).json()["reason"] == "missing_channel"


def test_a_lone_file_is_a_models_only_channel(serve):
    client = serve(toys.tint_model(channels=("infrared",)))
    assert client.post("/v1/check", content=npy(toys.live()[..., 0])).json()["score"] == 0.5


def test_a_box_chooses_among_faces(client):
    pair = toys.jpeg(np.hstack([toys.live(), toys.screen()]))
    assert client.post("/v1/check", content=pair).json()["reason"] == "multiple_faces"
    verdicts = [client.post(f"/v1/check?box={x},65,92,112", content=pair).json()["verdict"] for x in (108, 428)]
    assert verdicts == ["bona_fide", "attack"]
    assert client.post("/v1/check?region=0,0,320,300", content=pair).json()["verdict"] == "bona_fide"


def test_an_aligned_crop_needs_no_face(client):
    noise = toys.jpeg(np.random.default_rng(0).integers((120, 0, 0), (250, 99, 99), (64, 64, 3), np.uint8))
    assert client.post("/v1/check", content=noise).json()["reason"] == "no_face"
    assert client.post("/v1/check?aligned=true", content=noise).json()["verdict"] == "bona_fide"


def test_every_answer_belongs_to_its_request(client, toy):
    pictures = [toys.jpeg(np.roll(toys.live(), 3 * shift, axis=1)) for shift in range(8)]
    scores = [toy.check(picture).score for picture in pictures]
    assert len(set(scores)) == 8

    def ask(number):
        content = pictures[number % 8][: 500 if number % 10 == 0 else None]
        answer = client.post("/v1/check", files={"file": (str(number), content)})
        return answer.status_code, answer.json().get("path"), answer.json().get("score")

    with ThreadPoolExecutor(12) as executor:
        answers = list(executor.map(ask, range(40)))
    assert answers == [(200, str(n), scores[n % 8]) if n % 10 else (422, None, None) for n in range(40)]


FORM = {"content-type": "multipart/form-data; boundary=b"}
PART = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a"\r\n\r\n'


@pytest.mark.parametrize(
    ("request_for", "status", "cause"),
    [
        (lambda live: {}, 422, "empty"),
        (lambda live: {"content": b"hello"}, 422, "not a picture"),
        (lambda live: {"content": live[:3000]}, 422, "cut short"),
        (lambda live: {"content": b"\x89HDF\r\n"}, 415, "HDF5"),
        (lambda live: {"files": {"image": live}}, 422, "Unknown field 'image'"),
        (lambda live: {"files": {"file": live, "color": live}}, 422, "came twice"),
        (lambda live: {"files": {"file": live, "depth": live}}, 422, "would ignore depth"),
        (lambda live: {"files": [("file", live)] * 2}, 422, "came twice"),
        (lambda live: {"files": [("file", b"x")] * 99}, 400, "Too many files"),
        (lambda live: {"content": b"--b--\r\n", "headers": FORM}, 422, "no file"),
        (lambda live: {"content": live, "headers": FORM}, 400, "Cannot read the form"),
        (lambda live: {"content": PART + live + b"\r\n--b\r\n", "headers": FORM}, 400, "cut short"),
        (lambda live: {"content": live, "headers": {"content-type": "multipart/form-data"}}, 400, "boundary"),
        (lambda live: {"content": live, "params": {"box": "left"}}, 422, "X,Y,WIDTH,HEIGHT"),
        (lambda live: {"content": live, "params": {"box": ""}}, 422, "X,Y,WIDTH,HEIGHT"),
        (lambda live: {"content": live, "params": {"box": "1,2,3"}}, 422, "X,Y,WIDTH,HEIGHT"),
        (lambda live: {"content": live, "params": {"box": "nan,2,3,4"}}, 422, "width, height"),
        (lambda live: {"content": live, "params": {"bbox": "1,2,3,4"}}, 422, "bbox"),
    ],
)
def test_bad_input_is_named_and_gets_no_verdict(client, live, request_for, status, cause):
    answer = client.post("/v1/check", **request_for(live))
    assert (answer.status_code, list(answer.json())) == (status, ["detail"])
    assert cause in answer.json()["detail"]


def test_no_path_or_url_is_fetched(client, live, tmp_path):
    (tmp_path / "live.jpg").write_bytes(live)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        for name in (str(tmp_path / "live.jpg"), f"http://127.0.0.1:{listener.getsockname()[1]}/live.jpg"):
            for how in ({"content": name}, {"files": {"file": (None, name)}}, {"files": {"file": (name, b"")}}):
                assert client.post("/v1/check", **how).status_code == 422
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_a_large_upload_is_not_spooled_to_disk(client, live, monkeypatch):
    monkeypatch.setattr(tempfile, "TemporaryFile", None)
    assert client.post("/v1/check", files={"file": live + bytes(3 * 2**20)}).json()["verdict"] == "bona_fide"


def test_an_explanation_has_the_face_and_a_panel_for_each_map(client, screen):
    answer = client.post("/v1/explain", content=screen).json()
    picture = Image.open(io.BytesIO(base64.b64decode(answer.pop("explanation").partition(",")[2])))
    assert picture.width == 3 * picture.height
    red, _, blue = picture.getpixel((2 * picture.height + 80, 100))
    assert red > blue + 100
    assert answer == client.post("/v1/check", content=screen).json()


def test_explaining_needs_a_face_and_a_model_with_maps(client, serve, live):
    blank = toys.jpeg(np.full((99, 99, 3), 128, np.uint8))
    assert client.post("/v1/explain", content=blank).json()["explanation"] is None
    assert serve(toys.tint_model(maps=())).post("/v1/explain", content=live).status_code == 403


def test_the_card_is_served(client):
    card = client.get("/v1/model").json()
    assert (card["recipe_name"], card["threshold"]) == ("toy", 0.5)
    assert "fingerprints" not in card["training_data"]
