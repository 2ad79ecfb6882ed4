"""Redraw docs/example.jpg: the bundled model's verdicts on the public-domain portrait and on two spoiled copies."""

from pathlib import Path

import cv2
import numpy as np
from PIL import Image

import facepad
from facepad.cli.demo import EXAMPLE
from facepad.media import Frame
from facepad.report.annotation import drawn


def main() -> None:
    model, portrait = facepad.load(), np.array(Image.open(EXAMPLE))[:320, 66:386]
    with_photo = portrait.copy()
    with_photo[175:315, 185:305] = 255
    with_photo[180:310, 190:300] = cv2.resize(portrait[20:200, 84:236], (110, 130), interpolation=cv2.INTER_AREA)
    panels = []
    for picture in (portrait, with_photo, cv2.GaussianBlur(portrait, (0, 0), 3)):
        result = model.check(picture, color="rgb")
        panels.append(drawn(Frame({"color": picture}), result, result))
    Image.fromarray(np.hstack(panels)).save(Path(__file__).parents[1] / "docs" / "example.jpg", quality=88)


if __name__ == "__main__":
    main()
