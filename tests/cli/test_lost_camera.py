import json
import shutil

import pytest
from loopback_cameras import Rtsp, self_signed, serving
from toys import live, tint_model


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs the openssl program")
def test_check_over_tls_reports_a_dropped_camera_and_never_its_password(run, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    tint_model().save(model := tmp_path / "m.onnx")
    certificate = self_signed(tmp_path / "door.pem", "IP:127.0.0.1")
    with serving(Rtsp, lambda camera: camera.play([live()] * 40), login="a:Pa55", certificate=certificate) as camera:
        call = ["check", "--camera", f"rtsps://a:Pa55@{camera.place}/Pa55", "-m", model, "--json", "--reconnect", 0]
        status, _, refusal = run(*call)
        assert status == 2 and "certificate" in refusal
        status, output, said = run(*call, "--ca-file", certificate)
    assert status == 2 and f"{camera.url}: it broke off" in said
    assert json.loads(output.splitlines()[-1])["box"] and "Pa55" not in refusal + output + said
