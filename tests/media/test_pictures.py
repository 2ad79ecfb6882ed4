import io
import struct
import subprocess
import sys
import zlib

import cv2
import numpy as np
import pillow_heif
import pytest
from PIL import Image, ImageCms, ImageFile, ImageOps

from facepad.errors import FacepadError, InputError, LimitError
from facepad.media import Limits, open_recording
from facepad.media.limits import MAX_PICTURE_BYTES

FORMATS = ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF", "BMP", "PPM", "GIF"]


def saved(picture, format_name, **options):
    image = Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture
    file = io.BytesIO()
    if format_name == "HEIF":
        pillow_heif.from_pillow(image).save(file, quality=90, **options)
    else:
        image.save(file, format_name, **{"quality": 95} if format_name in ("JPEG", "WEBP", "AVIF") else {}, **options)
    return file.getvalue()


def only_frame(source, **options):
    recording = open_recording(source, **options)
    assert not recording.is_video
    (frame,) = recording.frames
    return frame


def assert_shows(source, expected, tolerance=3):
    pixels = only_frame(source).planes["color"]
    assert (pixels.shape, pixels.dtype, pixels.flags.c_contiguous) == (expected.shape, np.uint8, True)
    assert np.abs(pixels - expected.astype(int)).mean() <= tolerance


@pytest.mark.parametrize("format_name", FORMATS)
def test_format_comes_from_the_content(format_name, scene, tmp_path):
    path = tmp_path / "Zoë 顔 1.MP4"
    path.write_bytes(saved(scene, format_name))
    for source in (path, str(path), path.read_bytes(), bytearray(path.read_bytes())):
        assert_shows(source, scene, 4)


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(format_name, orientation, scene):
    image = Image.fromarray(scene)
    exif = image.getexif()
    exif[0x0112] = orientation
    assert_shows(saved(scene, format_name, exif=exif.tobytes()), np.asarray(ImageOps.exif_transpose(image)))


def test_pil_image_is_turned_upright_and_left_as_it_was(scene):
    exif = Image.Exif()
    exif[0x0112] = 6
    image = Image.open(io.BytesIO(saved(scene, "JPEG", exif=exif)))
    assert_shows(image, np.rot90(scene, -1))
    assert (image.size, image.getexif()[0x0112]) == ((96, 64), 6)


def test_broken_exif_is_no_reason_to_refuse(scene):
    assert_shows(saved(scene, "JPEG", exif=b"Exif\0\0not a directory"), scene)


@pytest.mark.parametrize(
    ("mode", "format_name", "options"),
    [
        ("RGB", "JPEG", {"progressive": True}),
        ("CMYK", "JPEG", {}),
        ("CMYK", "TIFF", {}),
        ("RGBA", "PNG", {}),
        ("RGBA", "WEBP", {}),
        ("P", "PNG", {"transparency": bytes(range(256))}),
    ],
)
def test_modes(mode, format_name, options, scene):
    image = Image.fromarray(scene).quantize() if mode == "P" else Image.fromarray(scene).convert(mode)
    assert_shows(saved(image, format_name, **options), scene, 4)


@pytest.mark.parametrize("mode", ["L", "LA"])
def test_gray_has_three_equal_planes(mode, scene):
    assert_shows(saved(Image.fromarray(scene[..., 0]).convert(mode), "PNG"), scene[..., [0, 0, 0]], 0)


@pytest.mark.parametrize("suffix", [".png", ".tiff"])
@pytest.mark.parametrize("planes", [[0, 1, 2], [1]])
def test_sixteen_bit_colour(suffix, planes, scene):
    stored = scene[..., planes[::-1]].astype(np.uint16)
    assert_shows(cv2.imencode(suffix, stored * 257)[1].tobytes(), np.broadcast_to(scene[..., planes], scene.shape), 0)
    for factor in (4, 16):
        with pytest.raises(InputError, match="14-bit data"):
            only_frame(cv2.imencode(suffix, stored * factor)[1].tobytes())


@pytest.mark.parametrize("format_name", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "TIFF"])
def test_colour_profile_is_applied(format_name, scene):
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"____").replace(b"bXYZ", b"rXYZ").replace(b"____", b"bXYZ")
    assert_shows(saved(scene, format_name, icc_profile=swapped), scene[..., ::-1])
    assert_shows(saved(scene, format_name, icc_profile=srgb), scene)


def test_heic_tagged_as_p3_is_converted():
    tagged = saved(Image.new("RGB", (64, 64), (200, 100, 80)), "HEIF", color_primaries=12, transfer_characteristics=13)
    # By the published matrix from Display P3 to sRGB.
    assert_shows(tagged, np.full((64, 64, 3), (215, 93, 73)), 1.5)


def test_heic_tagged_as_hdr_looks_like_such_a_video(scene, encode_video):
    def tag_as_hlg(stream):
        stream.codec_context.color_trc, stream.codec_context.color_primaries = 18, 9

    video = encode_video([scene], "matroska", "ffv1", "gbrp10le", prepare=tag_as_hlg)
    expected = next(open_recording(video).frames).planes["color"]
    assert np.abs(expected - scene.astype(int)).mean() > 15
    assert_shows(saved(scene, "HEIF", color_primaries=9, transfer_characteristics=18), expected, 4)


def test_a_tiffs_thumbnail_is_not_a_frame(scene):
    picture, thumbnail = Image.fromarray(scene), Image.new("RGB", (24, 16))
    assert_shows(saved(picture, "TIFF", save_all=True, append_images=[thumbnail]), scene, 0)
    assert (
        len(list(open_recording(saved(picture, "TIFF", save_all=True, append_images=[thumbnail, picture])).frames)) == 2
    )
    picture.encoderinfo = {"tiffinfo": {254: 0}}
    marked_and_first = saved(thumbnail, "TIFF", tiffinfo={254: 1}, save_all=True, append_images=[picture])
    assert_shows(marked_and_first, scene, 0)


def float_tiff(*pages):
    return cv2.imencodemulti(".tiff", pages, [cv2.IMWRITE_TIFF_COMPRESSION, 1])[1].tobytes()


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_float_tiff(dtype, scene):
    stored = (scene[..., ::-1] / 255).astype(dtype)
    assert_shows(float_tiff(stored, stored[::4, ::4]), scene, 0)
    metres = [stored[..., 0] * 3, stored[..., 1] * 3]
    frames = open_recording({"depth": float_tiff(*metres)}).frames
    np.testing.assert_allclose([frame.planes["depth"] for frame in frames], metres, rtol=1e-6)
    with pytest.raises(LimitError, match="pixels"):
        open_recording(float_tiff(stored), limits=Limits(pixels=96 * 64))
    with pytest.raises(InputError, match="cut short"):
        only_frame(float_tiff(stored)[:-3000])


def test_float_planes_that_are_stored_apart_are_refused_and_not_misread(scene):
    interleaved, apart = (struct.pack("<HHIH", 284, 3, 1, layout) for layout in (1, 2))
    with pytest.raises(InputError, match="interleaved RGB"):
        only_frame(float_tiff((scene / 255).astype(np.float32)).replace(interleaved, apart))


def test_unusable_profile_is_ignored(scene):
    assert_shows(saved(scene, "PNG", icc_profile=b"not a profile"), scene, 0)


def test_phone_extras_are_not_frames(scene):
    assert_shows(saved(scene, "MPO", save_all=True, append_images=[Image.new("RGB", (24, 16))]), scene)
    assert_shows(saved(scene, "JPEG") + b"\0\0\0\x18ftypmp42 a motion photo's video", scene)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF")
@pytest.mark.parametrize("format_name", ["GIF", "WEBP", "PNG", "TIFF", "AVIF"])
def test_animation_is_a_video(format_name):
    first, *rest = (Image.new("RGB", (32, 32), (level,) * 3) for level in range(0, 250, 50))
    encoded = saved(first, format_name, save_all=True, append_images=rest)
    recording = open_recording(encoded, max_frames=3)
    assert recording.is_video
    assert [frame.planes["color"].mean() for frame in recording.frames] == pytest.approx([0, 100, 200], abs=2)
    for share in (0.5, 0.7, 0.8):
        with pytest.raises(InputError, match="cut short"):
            list(open_recording(encoded[: int(share * len(encoded))]).frames)


def test_large_pictures_are_reduced_alike_in_every_format(scene):
    large = cv2.resize(scene, (1801, 1203))
    sources = [saved(large, "JPEG"), saved(large, "BMP"), Image.fromarray(large), large]
    frames = [only_frame(source, color="rgb") for source in sources]
    expected = cv2.resize(scene, (901, 602)).astype(int)
    for frame in frames:
        assert frame.scale == 2
        assert np.abs(frame.planes["color"] - expected).mean() < 1.5
    whole = only_frame(sources[0], reduce=False)
    assert (whole.planes["color"].shape, whole.scale) == (large.shape, 1)
    assert only_frame(saved(large[:1199], "JPEG")).scale == 1


def test_48_megapixels():
    frame = only_frame(saved(Image.new("L", (8000, 6000), 90), "JPEG"))
    assert (frame.planes["color"].shape, frame.scale, frame.planes["color"].mean()) == ((750, 1000, 3), 8, 90)


@pytest.mark.parametrize("format_name", FORMATS)
@pytest.mark.parametrize("share", [0.05, 0.6, 0.95])
def test_truncated_file_is_refused_by_name(format_name, share, scene, tmp_path):
    encoded = saved(scene, format_name)
    (tmp_path / "half.jpg").write_bytes(encoded[: int(share * len(encoded))])
    with pytest.raises(InputError, match=r"half\.jpg.*cut short"):
        only_frame(tmp_path / "half.jpg")


@pytest.mark.parametrize("format_name", ["JPEG", "PNG"])
@pytest.mark.parametrize("zero_filled", [False, True])
def test_truncation_is_refused_where_pillow_would_accept_it(format_name, zero_filled, scene, monkeypatch):
    monkeypatch.setattr(ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    encoded = saved(scene, format_name)
    with pytest.raises(InputError, match="cut short"):
        only_frame(encoded[:-300] + bytes(3000 * zero_filled))


@pytest.mark.parametrize("format_name", ["EPS", "PDF", "ICO", "PCX", "JPEG2000"])
def test_other_formats_are_refused(format_name, scene):
    with pytest.raises(InputError, match="not a picture or video"):
        only_frame(saved(scene, format_name))


@pytest.mark.filterwarnings("error")
def test_a_200_megapixel_jpeg_opens_and_leaves_pillows_limit_as_it_was(monkeypatch):
    limits = set()
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", 1000)
    monkeypatch.setattr(Image, "_decompression_bomb_check", lambda size: limits.add(Image.MAX_IMAGE_PIXELS))
    encoded = cv2.imencode(".jpg", np.full((12240, 16320), 90, np.uint8))[1].tobytes()
    (frame,) = open_recording(encoded).frames
    assert frame.planes["color"].shape == (1530, 2040, 3)
    assert limits | {Image.MAX_IMAGE_PIXELS} == {1000}


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
@pytest.mark.parametrize("side", [20000, 60000])
def test_pixel_limits_are_checked_from_the_header(scene, side):
    png = bytearray(saved(scene, "PNG"))
    png[16:24] = struct.pack(">II", 10000, 10000)
    png[29:33] = struct.pack(">I", zlib.crc32(png[12:29]))
    jpeg = saved(scene, "JPEG").replace(struct.pack(">BHH", 8, 64, 96), struct.pack(">BHH", 8, side, side))
    for encoded in (png, jpeg, b"P2 4000 4000 255 0 0"):
        with pytest.raises(LimitError, match="pixels"):
            open_recording(encoded)


def test_byte_limit(scene, tmp_path):
    with (tmp_path / "padded.jpg").open("wb") as file:
        file.write(saved(scene, "JPEG"))
        file.truncate(MAX_PICTURE_BYTES + 1)
    with pytest.raises(LimitError, match="bytes"):
        open_recording(tmp_path / "padded.jpg")


@pytest.mark.parametrize(
    ("format_name", "dtype"),
    [("PNG", np.uint8), ("PNG", np.uint16), ("TIFF", np.uint16), ("TIFF", ">u2"), ("TIFF", np.float32)],
)
def test_sensor_pictures_keep_their_values_and_size(format_name, dtype):
    depth = np.tile(np.linspace(0, 255 if dtype is np.uint8 else 4000.5, 1200), (1200, 1)).astype(dtype)
    frame = only_frame({"depth": saved(depth, format_name)})
    np.testing.assert_array_equal(frame.planes["depth"], depth.astype(depth.dtype.newbyteorder("=")), strict=True)
    assert frame.scale == 1


def test_gray_saved_as_rgb_is_a_sensor_picture(scene):
    np.testing.assert_array_equal(
        only_frame({"infrared": saved(scene[..., [0, 0, 0]], "PNG")}).planes["infrared"], scene[..., 0]
    )


def test_sensor_values_are_never_cut_to_eight_bits(scene):
    with pytest.raises(InputError, match="one 16-bit gray plane"):
        only_frame({"depth": cv2.imencode(".png", scene[..., [0, 0, 0]].astype(np.uint16) * 9)[1].tobytes()})


def test_colourised_depth_is_refused(scene):
    with pytest.raises(InputError, match="colourised"):
        only_frame({"depth": saved(cv2.applyColorMap(scene[..., 0], cv2.COLORMAP_JET), "PNG")})


def test_a_jpeg_needs_no_slow_import(scene, tmp_path):
    (tmp_path / "one.jpg").write_bytes(saved(scene, "JPEG"))
    script = "import sys, facepad.media as m; next(m.open_recording('one.jpg').frames); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert "cv2" in loaded
    assert not {"PIL", "av", "h5py", "pillow_heif"} & set(loaded)


@pytest.mark.parametrize("format_name", ["JPEG", "HEIF"])
def test_a_good_file_is_not_called_damaged_when_a_library_is_at_fault(monkeypatch, format_name):
    content = saved(Image.new("RGB", (64, 64)), format_name)
    monkeypatch.delattr("cv2.imdecode")
    monkeypatch.setitem(sys.modules, "pillow_heif", None)
    with pytest.raises(FacepadError, match="broken or too old") as refusal:
        list(open_recording(content).frames)
    assert not isinstance(refusal.value, InputError)
