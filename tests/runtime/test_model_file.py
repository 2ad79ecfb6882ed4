import contextlib
import json
import subprocess
import sys
import zlib

import numpy as np
import onnx
import pytest
from hypothesis import given
from hypothesis import strategies as st
from onnx import external_data_helper
from toys import jpeg, live, tint_model

import facepad
from facepad import InputError, Model
from facepad.cli.demo import EXAMPLE
from facepad.inference import open_session
from facepad.report.explanation import explain
from facepad.runtime.checksum import with_checksum
from facepad.runtime.modelfile import with_card

MODEL = tint_model()
PICTURE = jpeg(live())


def with_card_text(text):
    graph = onnx.load_from_string(MODEL.content)
    onnx.helper.set_model_props(graph, {} if text is None else {"facepad": text})
    return with_checksum(graph.SerializeToString())


def with_card_changed(**changes):
    return with_card_text(json.dumps(MODEL.card.model_dump(mode="json") | changes))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not a whole"),
        (MODEL.content[:500], "not a whole"),
        (PICTURE, "not a whole"),
        (with_card_text(None), "no card"),
        (with_card_text("{"), "damaged"),
        (with_card_changed(format=3, new_field=1), "Upgrade facepad"),
        (with_card_changed(threshold=float("-inf")), "threshold"),
        (with_card_changed(cropping={"size": 64}), "does not match"),
        (with_card_changed(attack_families=["print"]), "do not match"),
        (with_card_changed(descriptor="os.system"), "descriptor"),
        (with_card_changed(cropping={"registration": {"homographies": {"depth": [[0] * 3] * 3}}}), "no inverse"),
    ],
    ids=range(11),
)
def test_a_bad_model_file_gets_a_clear_message(tmp_path, content, message):
    (tmp_path / "model.onnx").write_bytes(content)
    with pytest.raises(InputError, match=message):
        facepad.load(tmp_path / "model.onnx").check(PICTURE)


def test_a_model_with_a_zeroed_block_or_a_flipped_bit_is_refused():
    bundled = facepad.load(threads=1)
    whole = bundled.revised(bundled.card).content
    for start in np.linspace(0, len(whole) - 4096, 58, dtype=int):
        with pytest.raises(InputError):
            Model(whole[:start] + bytes(4096) + whole[start + 4096 :], threads=1)
    for place in [*range(0, len(MODEL.content) - 27, 7), -1]:
        flipped = bytearray(MODEL.content)
        flipped[place] ^= 1
        with pytest.raises(InputError, match="checksum"):
            Model(bytes(flipped), threads=1)


def test_a_model_that_has_lost_its_checksum_is_refused():
    graph = onnx.load_from_string(MODEL.content)
    graph.metadata_props.pop()
    for content in (graph.SerializeToString(), MODEL.content.replace(b"facepad_crc32", b"facepad_crc33")):
        with pytest.raises(InputError, match="checksum is missing"):
            Model(content, threads=1)


def test_the_checksum_is_ordinary_metadata_and_is_written_anew_with_the_card():
    content = MODEL.revised(MODEL.card.but(threshold=0.25)).content
    graph = onnx.load_from_string(content)
    assert [entry.key for entry in graph.metadata_props] == ["facepad", "facepad_crc32"]
    stated = graph.metadata_props.pop().value
    assert int(stated, 16) == zlib.crc32(graph.SerializeToString())


def test_maps_that_the_card_does_not_describe_are_not_drawn():
    with pytest.raises(InputError, match="do not match"):
        explain(Model(with_card_changed(maps=[{"name": "print"}])), PICTURE)


json_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["size", "clip", "views", "max_frames"]), inner)
    ),
    max_leaves=4,
)


@given(st.sampled_from(sorted(MODEL.card.model_dump())), json_values)
def test_no_card_gives_a_traceback(key, value):
    with contextlib.suppress(InputError):
        json.dumps(Model(with_card_changed(**{key: value}), threads=1).check(PICTURE).to_dict(), allow_nan=False)


@pytest.mark.parametrize("absolute", [False, True])
def test_a_model_cannot_read_another_file(tmp_path, monkeypatch, absolute):
    monkeypatch.chdir(tmp_path)
    np.array([1, 0, -1], np.float32).tofile("beside.bin")
    graph = onnx.load_from_string(MODEL.content)
    weights = graph.graph.initializer[0]
    external_data_helper.set_external_data(weights, str(tmp_path / "beside.bin") if absolute else "beside.bin")
    weights.ClearField("raw_data")
    (tmp_path / "model.onnx").write_bytes(with_card(graph, MODEL.card))
    with pytest.raises(InputError, match="self-contained"):
        facepad.load("model.onnx")


def test_cuda_that_does_not_work_is_an_error(monkeypatch):
    """As with onnxruntime-gpu on a machine without CUDA: the provider is listed, and the session lacks it."""
    monkeypatch.setattr("onnxruntime.get_available_providers", lambda: ["CUDAExecutionProvider"])
    on_cpu = open_session(MODEL.content)
    monkeypatch.setattr("facepad.inference.InferenceSession", lambda *arguments, **options: on_cpu)
    with pytest.raises(facepad.FacepadError, match="CUDA cannot be used"):
        Model(MODEL.content, device="cuda")


def test_a_failed_save_leaves_the_old_model_whole(tmp_path, monkeypatch):
    MODEL.save(path := tmp_path / "model.onnx")

    def full_disk(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full_disk)
    with pytest.raises(OSError, match="No space"):
        tint_model(threshold=0.9).save(path)
    assert path.read_bytes() == MODEL.content
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(("name", "megabytes"), [("bundled", 30), ("bundled-small", 12)])
def test_each_bundled_model_keeps_its_size_and_accepts_the_example(name, megabytes):
    model = facepad.load(name)
    assert len(model.content) <= megabytes * 1e6
    assert model.check(EXAMPLE) and "research" in model.card.notes[0]


def test_scoring_needs_no_torch_opens_no_socket_and_turns_telemetry_off():
    program = """
import os, sys
os.environ["ORT_DISABLE_TELEMETRY"] = "0"
def watch(event, arguments):
    if event == "import" and arguments[0] == "onnxruntime":
        assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
    assert not event.startswith("socket."), event
sys.addaudithook(watch)
sys.modules["torch"] = None
from facepad.cli import main
main(["check", sys.argv[1], "--json"])
"""
    done = subprocess.run([sys.executable, "-c", program, EXAMPLE], capture_output=True, text=True, check=False)
    assert json.loads(done.stdout)["verdict"] == "bona_fide", done.stderr
