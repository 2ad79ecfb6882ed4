import threading
from concurrent.futures import ThreadPoolExecutor

import toys

from facepad.service import uploads, workload


def test_size_is_refused_before_the_body_is_sent(client, begin_upload):
    assert begin_upload(client, 32 * 2**20 + 1)[1] == 413


def test_size_is_limited_when_no_length_is_declared(serve, live):
    client = serve(max_upload_bytes=len(live))
    assert client.post("/v1/check", content=iter([live])).status_code == 200
    answer = client.post("/v1/check", content=iter([live, b"!"]))
    assert answer.status_code == 413
    assert f"{len(live):,} bytes" in answer.json()["detail"]


def test_a_full_queue_refuses_at_once_and_recovers(serve, begin_upload, live):
    client = serve()
    waiting = [begin_upload(client, 1) for _ in range(64)]
    assert {status for _, status in waiting} == {100}
    refused = client.post("/v1/check", content=live)
    assert (refused.status_code, refused.headers["retry-after"]) == (503, "1")
    assert client.get("/healthz").json() == {"status": "ok"}
    for connection, _ in waiting:
        connection.sendall(b"!")
        assert b" 422 " in connection.recv(99)
    assert client.post("/v1/check", content=live).status_code == 200


def test_the_queue_holds_fewer_large_uploads_and_forgets_those_that_hang_up(serve, begin_upload):
    client = serve()
    for _ in range(2):
        waiting = [begin_upload(client, 32 * 2**20) for _ in range(17)]
        assert [status for _, status in waiting] == [100] * 16 + [503]
        for connection, _ in waiting:
            connection.close()
        client.get("/metrics")  # A round trip, in which the service sees the hang-ups.


def test_a_stalled_upload_times_out(client, begin_upload, monkeypatch):
    monkeypatch.setattr(uploads, "LONGEST_PAUSE_SECONDS", 0.2)
    connection, _ = begin_upload(client, 99)
    assert b" 408 " in connection.recv(99)


def test_an_upload_that_never_pauses_long_still_has_an_end(client, begin_upload, monkeypatch):
    monkeypatch.setattr(uploads, "LONGEST_PAUSE_SECONDS", 999)
    monkeypatch.setattr(uploads, "LONGEST_UPLOAD_SECONDS", 0.2)
    connection, _ = begin_upload(client, 99)
    connection.sendall(b"!")
    assert b" 408 " in connection.recv(99)


def test_while_every_thread_scores_health_answers_and_waiting_ends(serve, live, monkeypatch):
    model, entered, released = toys.tint_model(), threading.Semaphore(0), threading.Event()
    result = model.check(live)

    def slow_check(*_, **__):
        entered.release()
        released.wait(60)
        return result

    model.check = slow_check
    client = serve(model, workers=256)
    monkeypatch.setattr(workload, "LONGEST_WAIT_SECONDS", 0.5)
    with ThreadPoolExecutor(2) as executor:
        running = [executor.submit(client.post, "/v1/check", content=live) for _ in range(2)]
        assert all(entered.acquire(timeout=60) for _ in running)
        statuses = [client.get("/healthz").status_code, client.post("/v1/check", content=live).status_code]
        released.set()
    assert statuses + [job.result().status_code for job in running] == [200, 503, 200, 200]
    assert not entered.acquire(blocking=False)
