import cv2
import numpy as np
from toys import write_captures

import facepad


def test_train_reads_the_depth_that_it_is_given_or_is_told_not_to(run, tmp_path):
    data, model = write_captures(tmp_path / "pairs", subjects=4), tmp_path / "m.onnx"
    for file in list(data.rglob("*.jpg")):
        depth = 900 - cv2.imread(str(file), cv2.IMREAD_GRAYSCALE).astype(np.uint16)
        cv2.imwrite(str(file.with_name(f"{file.stem}_depth.png")), depth)
    status, _, said = run("train", data, "-o", model)
    assert status == 2 and "has depth" in said and "--channels color" in said and not model.exists()
    assert run("train", data, "-o", model, "--recipe", "mc-lbp-svm")[0] == 0
    assert facepad.load(model).card.cropping.sensors == ("color", "depth")
    assert run("train", data, "-o", model, "--recipe", "lbp-svm", "--channels", "gray")[0] == 0
    assert facepad.load(model).card.cropping.sensors == ("color",)
