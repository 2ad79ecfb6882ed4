"""Rebuild the BlazeFace graphs in src/facepad/models from the TFLite files in MediaPipe's wheel.

    pip install tflite==2.18.0
    pip download --no-deps mediapipe==0.10.21
    python scripts/convert_blazeface.py mediapipe-0.10.21-*.whl

Each graph takes uint8 RGB `pictures` [N, H, W, 3]. The two detectors give `offsets` and `logits` for each anchor. The
mesh gives 468 `points` and the `logits` of a face being there.
"""

import argparse
from pathlib import Path
from zipfile import ZipFile

import onnx
from tflite_to_onnx import convert

MODELS = Path(__file__).parents[1] / "src" / "facepad" / "models"
ANCHORED = {"offsets": [-1, 16], "logits": [-1]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("wheel", type=Path)
    with ZipFile(parser.parse_args().wheel) as wheel:
        full_range, short_range, mesh = (
            wheel.read(f"mediapipe/modules/{name}.tflite")
            for name in (
                "face_detection/face_detection_full_range_sparse",
                "face_detection/face_detection_short_range",
                "face_landmark/face_landmark",
            )
        )
        (MODELS / "BLAZEFACE-LICENSE").write_bytes(wheel.read("mediapipe-0.10.21.dist-info/LICENSE"))
    onnx.save(convert(full_range, (-1, 1), ANCHORED, any_size=True), MODELS / "blazeface-full-range.onnx")
    onnx.save(convert(short_range, (-1, 1), ANCHORED), MODELS / "blazeface-short-range.onnx")
    onnx.save(convert(mesh, (0, 1), {"points": [468, 3], "logits": []}), MODELS / "blazeface-mesh.onnx")


if __name__ == "__main__":
    main()
