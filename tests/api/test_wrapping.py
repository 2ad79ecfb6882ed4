import numpy as np
import pytest
from scipy.special import expit, softmax
from toys import PEER_WEIGHTS as WEIGHTS
from toys import live, screen, tint_model, write_captures
from toys import peer_classifier as classifier

import facepad

RIGHT = {"color": "rgb", "pixel_max": 1, "gives": "logits", "bona_fide": 1}


@pytest.mark.parametrize(
    ("file", "options", "expected"),
    [
        ({}, {}, lambda rgb: softmax(rgb / 255 @ WEIGHTS)[1]),
        ({"shape": (1, 32, 32, 3)}, {"color": "bgr"}, lambda rgb: softmax(rgb[::-1] / 255 @ WEIGHTS)[1]),
        (
            {"shape": (1, 3, "rows", "columns")},
            {"size": 32, "pixel_max": 255, "mean": (120, 110, 100), "std": (50, 60, 70), "bona_fide": 2},
            lambda rgb: softmax((rgb - (120, 110, 100)) / (50, 60, 70) @ WEIGHTS)[2],
        ),
        ({"last": "Softmax"}, {"gives": "probabilities", "bona_fide": 0}, lambda rgb: softmax(rgb / 255 @ WEIGHTS)[0]),
        ({"classes": 1}, {"bona_fide": "high"}, lambda rgb: expit(rgb / 255 @ WEIGHTS[:, 0])),
        ({"classes": 1}, {"bona_fide": "low"}, lambda rgb: 1 - expit(rgb / 255 @ WEIGHTS[:, 0])),
    ],
)
def test_the_saved_model_feeds_and_reads_the_file_as_told(tmp_path, file, options, expected):
    facepad.wrap_onnx(classifier(tmp_path / "peer.onnx", **file), **RIGHT | options).save(tmp_path / "wrapped.onnx")
    model = facepad.load(tmp_path / "wrapped.onnx")
    crops = np.stack([picture[100:132, 140:172][None] for picture in (live(), screen())])
    wanted = [expected(crop.mean(axis=(0, 1, 2))) for crop in crops]
    assert model.infer(crops, ["score"])["score"] == pytest.approx(wanted, abs=1e-5)


def test_a_wrapped_file_is_checked_calibrated_and_evaluated_like_any_model(tmp_path):
    model = facepad.wrap_onnx(classifier(tmp_path / "peer.onnx"), **RIGHT, licence="MIT", threshold=0.01)
    assert model.check(np.full((200, 200, 3), 128, np.uint8), color="rgb").reason == "no_face"
    assert "The wrapped network: MIT" in model.card.licences
    model = facepad.calibrate(model, write_captures(tmp_path / "dev", subjects=2), "eer")
    result = facepad.evaluate(model, write_captures(tmp_path / "test", subjects=2, first=2))
    assert (result.apcer, result.bpcer) == (0, 0)


@pytest.mark.parametrize(
    ("file", "options", "said"),
    [
        ({}, {"bona_fide": 3}, "bona_fide must be a class's number from 0 to 2"),
        ({"classes": 1}, {"bona_fide": 0}, "bona_fide must be 'high' or 'low'"),
        ({"last": "Softmax"}, {}, "gives='logits' does not fit"),
        ({}, {"gives": "probabilities", "mean": (1, 1, 1)}, "gives='probabilities' does not fit"),
        ({"classes": 1, "last": "Sigmoid"}, {"bona_fide": "high"}, "gives='logits' does not fit"),
        ({"shape": (1, 3, "rows", "columns")}, {}, "size must be"),
        ({}, {"size": 64}, "size must be"),
        ({"shape": (1, 3, 32, 48)}, {}, "size must be"),
        ({"shape": (1, 1, 32, 32)}, {}, "file must take one input"),
    ],
)
def test_a_description_that_does_not_fit_the_file_is_refused(tmp_path, file, options, said):
    with pytest.raises(facepad.ArgumentError, match=said):
        facepad.wrap_onnx(classifier(tmp_path / "peer.onnx", **file), **RIGHT | options)


@pytest.mark.parametrize(("content", "said"), [(b"text", "not a"), (b"", "not a"), (None, "facepad.load")])
def test_other_files_are_refused(tmp_path, content, said):
    (tmp_path / "other.onnx").write_bytes(tint_model().content if content is None else content)
    with pytest.raises(facepad.InputError, match=said):
        facepad.wrap_onnx(tmp_path / "other.onnx", **RIGHT)
