import json
import time
from itertools import cycle, islice

import numpy as np
import pytest
import toys
from websockets.exceptions import ConnectionClosed

from facepad.runtime import stream as stream_module
from facepad.service import streams

LIVE = [toys.jpeg(picture) for picture in toys.swaying(*[toys.live()] * 8)]


def ask(socket, frame):
    socket.send(frame)
    return json.loads(socket.recv(60))


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(60)
    return closed.value.rcvd.code


def final_answer(socket, frames):
    answers = (ask(socket, frame) for frame in islice(cycle(frames), 200))
    return next(answer for answer in answers if answer["final"])


def test_the_verdict_follows_a_swap_and_an_attack_is_not_forgotten(serve, stream, screen):
    client = serve()
    with stream(client) as socket:
        accepted, refused = final_answer(socket, LIVE), final_answer(socket, [screen])
        assert {ask(socket, frame)["verdict"] for frame in LIVE * 4} == {"attack"}
    assert (accepted["verdict"], accepted["attempt"]) == ("bona_fide", 1)
    assert (refused["verdict"], refused["attempt"]) == ("attack", 2)
    assert 0 <= accepted["best_frame"] <= accepted["frame"]
    metrics = client.get("/metrics").text
    assert 'facepad_attempts_total{reason="",verdict="attack"} 1.0' in metrics
    assert f'facepad_score_count{{model="{accepted["model"]}",route="/v1/stream"}} 2.0' in metrics


def test_streams_share_no_evidence(client, stream, screen):
    with stream(client) as first, stream(client) as second:
        assert final_answer(first, [screen])["verdict"] == "attack"
        assert final_answer(second, LIVE)["verdict"] == "bona_fide"


def test_one_picture_sent_again_and_again_is_frozen(client, stream, live):
    with stream(client) as socket:
        assert final_answer(socket, [live])["reason"] == "frozen"


def test_an_unreadable_frame_ends_acceptance_but_not_the_stream(client, stream, live):
    with stream(client) as socket:
        assert final_answer(socket, LIVE)["verdict"] == "bona_fide"
        answers = [ask(socket, frame) for frame in [live[:999], live]]
    assert [answer["reason"] for answer in answers] == ["unreadable", "too_few_frames"]
    assert "cut short" in answers[0]["advice"]


def test_frames_that_queue_up_grow_stale(serve, stream, monkeypatch):
    model, clock = toys.tint_model(), [0.0]
    judge = model.judge

    def slow_judge(crop):
        time.sleep(0.1)  # So that the next frame is sure to be waiting.
        clock[0] += 0.4
        return judge(crop)

    monkeypatch.setattr(model, "judge", slow_judge)
    for module in (streams, stream_module):
        monkeypatch.setattr(module, "monotonic", lambda: clock[0])
    with stream(serve(model)) as socket:
        for frame in LIVE:
            socket.send(frame)
        assert [json.loads(socket.recv(60))["reason"] for _ in LIVE][3:] == ["stale"] * 5
        assert final_answer(socket, LIVE)["verdict"] == "bona_fide"


def test_a_region_or_a_box_picks_one_face(client, stream):
    queue = [toys.jpeg(picture) for picture in toys.swaying(*[np.hstack([toys.live(), toys.screen()])] * 8)]
    for query, verdict in (("?region=0,0,320,300", "bona_fide"), ("?box=428,65,92,112", "attack")):
        with stream(client, query) as socket:
            assert final_answer(socket, queue)["verdict"] == verdict


@pytest.mark.parametrize("query", ["?box=1", "?bbox=1,2,3,4", "?box=1,2,3,4&region=1,2,3,4", "?region=" + "é" * 99])
def test_a_bad_parameter_closes_the_stream(client, stream, query):
    with stream(client, query) as socket:
        assert close_code(socket) == 1008


def test_text_closes_the_stream(client, stream):
    with stream(client) as socket:
        socket.send("visitor.jpg")
        assert close_code(socket) == 1003


def test_silence_closes_the_stream(client, stream, monkeypatch):
    monkeypatch.setattr(streams, "LONGEST_SILENCE_SECONDS", 0.1)
    with stream(client) as socket:
        assert close_code(socket) == 1008


def test_streams_are_limited_in_number(serve, stream, live, monkeypatch):
    monkeypatch.setattr(streams, "MAX_STREAMS", 1)
    client = serve()
    with stream(client) as first, stream(client) as second:
        assert close_code(second) == 1013
        assert ask(first, live)["reason"] == "too_few_frames"
    client.get("/metrics")  # A round trip, in which the service sees both streams end.
    with stream(client) as third:
        assert ask(third, live)["reason"] == "too_few_frames"
