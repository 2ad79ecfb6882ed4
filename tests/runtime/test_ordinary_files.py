"""One picture saved in many ways gets one verdict from the bundled model, from the file to the score."""

import io

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import ExifTags, Image, ImageCms

import facepad
from facepad.cli.demo import EXAMPLE

MODEL = facepad.load(threads=1)
PORTRAIT = Image.open(EXAMPLE).convert("RGB")
# What a camera stores for each EXIF orientation.
STORED = dict(
    enumerate(
        ["FLIP_LEFT_RIGHT", "ROTATE_180", "FLIP_TOP_BOTTOM", "TRANSPOSE", "ROTATE_90", "TRANSVERSE", "ROTATE_270"], 2
    )
)


def saved(image, format_name, **options):
    image.save(file := io.BytesIO(), format_name, **options)
    return file.getvalue()


def as_heic():
    pillow_heif.from_pillow(PORTRAIT).save(file := io.BytesIO(), quality=95, enc_params={"preset": "ultrafast"})
    return file.getvalue()


def turned(orientation):
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = orientation
    return saved(PORTRAIT.transpose(Image.Transpose[STORED[orientation]]), "JPEG", quality=98, exif=exif)


WAYS = {
    "heic": as_heic,
    "webp": lambda: saved(PORTRAIT, "WEBP", quality=98),
    "avif": lambda: saved(PORTRAIT, "AVIF", quality=95, speed=10),
    "progressive": lambda: saved(PORTRAIT, "JPEG", quality=98, progressive=True),
    "cmyk": lambda: saved(PORTRAIT.convert("CMYK"), "JPEG", quality=98),
    "alpha": lambda: saved(PORTRAIT.convert("RGBA"), "PNG"),
    "16-bit": lambda: cv2.imencode(".png", np.array(PORTRAIT, np.uint16)[..., ::-1] * 257)[1].tobytes(),
    "profile": lambda: saved(
        PORTRAIT, "PNG", icc_profile=ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    ),
    "48 megapixels": lambda: saved(PORTRAIT.resize((6928, 6928), Image.Resampling.NEAREST), "JPEG"),
    **{f"orientation {number}": lambda number=number: turned(number) for number in STORED},
}


@pytest.mark.parametrize("way", WAYS)
def test_a_copy_gets_the_verdict_of_the_original(way):
    clean, copy = MODEL.check(EXAMPLE), MODEL.check(WAYS[way]())
    assert copy.verdict == clean.verdict == "bona_fide"
    scale = 6928 / PORTRAIT.width if way == "48 megapixels" else 1
    assert np.divide(copy.box, scale) == pytest.approx(clean.box, abs=0.1 * clean.box[2])


def test_real_phone_videos_get_a_score(shared_data):
    results = [MODEL.check(file) for file in sorted(shared_data.glob("videos/*/*"))]
    assert results and all(result.score is not None for result in results)
