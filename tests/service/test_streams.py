import json

import pytest
from websockets.exceptions import ConnectionClosed

from facepad.service import streams


def ask(socket, frame):
    socket.send(frame)
    return json.loads(socket.recv(60))


def close_code(socket):
    with pytest.raises(ConnectionClosed) as closed:
        socket.recv(60)
    return closed.value.rcvd.code


def test_the_verdict_follows_a_swap(client, stream, live, screen):
    with stream(client) as socket:
        verdicts = [ask(socket, frame)["verdict"] for frame in [live] * 7 + [screen] * 7]
    assert verdicts[:7] == ["undetermined"] * 2 + ["bona_fide"] * 5
    assert verdicts[-3:] == ["attack"] * 3


def test_streams_share_no_evidence(client, stream, live, screen):
    with stream(client) as first, stream(client) as second:
        answers = [(ask(first, live)["verdict"], ask(second, screen)["verdict"]) for _ in range(3)]
    assert answers == [("undetermined", "undetermined")] * 2 + [("bona_fide", "attack")]


def test_an_unreadable_frame_ends_acceptance_but_not_the_stream(client, stream, live):
    with stream(client) as socket:
        reasons = [ask(socket, frame)["reason"] for frame in [live, live, live, live[:999], live]]
    assert reasons[2:] == [None, "unreadable", "too_few_frames"]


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
