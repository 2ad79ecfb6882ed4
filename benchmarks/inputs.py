"""What the benchmarks read: the user's pictures, or copies of the example, and files made from them."""

from dataclasses import dataclass
from functools import cached_property
from itertools import cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image

import facepad
from facepad.cli.demo import EXAMPLE
from facepad.media import find_media


@dataclass
class Inputs:
    scratch: Path
    pictures_folder: Path | None

    @cached_property
    def pictures(self) -> list[Path]:
        """Up to 200 evenly spaced 640x480 JPEGs."""
        if self.pictures_folder is None:
            portrait = cv2.resize(np.array(Image.open(EXAMPLE))[:300, 30:430], (640, 480))
            made = [self.scratch / f"{shift}.jpg" for shift in range(50)]
            for shift, file in enumerate(made):
                Image.fromarray(np.roll(portrait, shift, axis=1)).save(file, quality=90)
            return made
        files = [file for file in find_media(self.pictures_folder) if file.suffix.lower() in (".jpg", ".jpeg")]
        fitting = [file for file in files if Image.open(file).size == (640, 480)]
        return fitting[:: len(fitting) // 200 + 1]

    @cached_property
    def faces(self) -> list[Path]:
        """Those of the pictures that get a score, since a refusal is quicker than a check."""
        model = facepad.load()
        return [file for file in self.pictures if model.check(file).score is not None]

    def phone_jpeg(self) -> bytes:
        """12 megapixels with sensor noise, as large on disk as a phone's."""
        large = cv2.resize(cv2.imread(str(self.faces[0])), (4032, 3024), interpolation=cv2.INTER_CUBIC)
        noisy = large + np.random.default_rng(0).normal(0, 3, (3024, 4032, 1))
        return cv2.imencode(".jpg", noisy.clip(0, 255).astype(np.uint8), [cv2.IMWRITE_JPEG_QUALITY, 92])[1].tobytes()

    def swaying(self, picture: Path, count: int) -> np.ndarray:
        """RGB frames of a picture that moves as a standing person does."""
        still = np.array(Image.open(picture).convert("RGB"))
        return np.stack([np.roll(still, round(12 * np.sin(index / 8)), axis=1) for index in range(count)])

    def video(self, frames: int, picture: Path | None = None) -> Path:
        picture = picture or self.faces[0]
        path = self.scratch / f"{self.faces.index(picture)}-{frames}.mp4"
        with av.open(path, "w") as output:
            stream = output.add_stream("h264", rate=30, width=640, height=480, options={"preset": "veryfast"})
            for frame in islice(cycle(self.swaying(picture, 50)), frames):
                output.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
            output.mux(stream.encode())
        return path

    def captures(self, picture: Path, count: int) -> Path:
        (folder := self.scratch / f"captures-{picture.stem}" / "bona_fide").mkdir(parents=True, exist_ok=True)
        for number, frame in enumerate(self.swaying(picture, count)):
            Image.fromarray(np.roll(frame, number, axis=0)).save(folder / f"{number}.jpg", quality=90)
        return folder.parent

    def folder(self, files: int) -> Path:
        folder = self.scratch / f"folder-{files}"
        folder.mkdir(exist_ok=True)
        for number, picture in enumerate(islice(cycle(self.faces), files)):
            (folder / f"{number}.jpg").write_bytes(picture.read_bytes())
        return folder
