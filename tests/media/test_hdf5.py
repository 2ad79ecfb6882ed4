import h5py
import numpy as np
import pytest

from facepad.errors import InputError, LimitError
from facepad.media import open_recording, stored_markers
from facepad.vocabulary import CHANNELS

MARKERS = [[363.5, 598.0], [700.0, 605.25], [690.0, 1100.0], [350.0, 1090.0]]


def write(path, entries):
    with h5py.File(path, "w") as file:
        file.update(entries)
    return path


def counting(length):
    return np.broadcast_to(np.arange(length, dtype=np.uint16)[:, None, None], (length, 8, 8))


def read(source, **options):
    return list(open_recording(source, **options).frames)


def test_datasets_are_found_by_channel_name(scene, tmp_path):
    path = write(tmp_path / "capture.h5", {"Color": scene, "camera/depth": np.full((8, 8), 700, np.uint16)})
    (frame,) = read({"depth": path.read_bytes(), "color": path})
    np.testing.assert_array_equal(frame.planes["color"], scene)
    assert (frame.planes["depth"] == 700).all()
    with pytest.raises(InputError, match="named thermal, but holds: Color, camera/depth"):
        read({"thermal": path})


def test_the_only_dataset_serves_unless_named_as_another_channel(tmp_path):
    frames = read({"depth": write(tmp_path / "a.h5", {"data": counting(5)})})
    assert [frame.planes["depth"][0, 0] for frame in frames] == [0, 1, 2, 3, 4]
    with pytest.raises(InputError, match="named depth"):
        read({"depth": write(tmp_path / "b.h5", {"infrared": counting(5)})})


def preprocessed(path, numbers, levels):
    planes = np.ones((len(levels), 16, 16), np.uint8) * np.uint8(levels)[:, None, None]
    return write(path, {f"Frame_{number}/array": planes + number for number in numbers} | {"FrameIndexes": numbers})


def test_preprocessed_wmca_frames_are_matched_by_number(tmp_path):
    cdit = preprocessed(tmp_path / "cdit.hdf5", [0, 1, 2, 10, 11], [20, 40, 60, 80])
    rgb = preprocessed(tmp_path / "rgb.hdf5", [0, 2, 3, 10], [100, 120, 140])
    frames = read(dict.fromkeys(CHANNELS, cdit) | {"color": rgb})
    assert [frame.index for frame in frames] == [0, 2, 10]
    values = {channel: plane[0, 0].tolist() for channel, plane in frames[2].planes.items()}
    assert values == {"color": [110, 130, 150], "depth": 50, "infrared": 70, "thermal": 90}
    assert read(cdit)[-1].planes["color"][0, 0].tolist() == [31, 31, 31]
    with pytest.raises(InputError, match="in colour"):
        read({"depth": rgb})
    with pytest.raises(InputError, match="no frame number in common"):
        read({"color": rgb, "depth": preprocessed(tmp_path / "other.hdf5", [7], [1, 2, 3, 4])})


@pytest.mark.parametrize("store", [np.array, str, lambda numbers: np.bytes_(str(numbers))])
def test_raw_wmca_is_bgr_and_matched_by_nearest_timestamp(store, scene, tmp_path):
    path = write(tmp_path / "raw.h5", {"intelsr300_bgr": [scene[..., ::-1]] * 6, "seek_ir": counting(3)})
    start = 1_520_000_000_000
    with h5py.File(path, "a") as file:
        file["intelsr300_bgr"].attrs["timestamps"] = store([start + 33 * number for number in range(6)])
        file["seek_ir"].attrs["timestamps"] = store([start + 45, start + 110, start + 175])
        file["seek_ir"].attrs["markers"] = store(MARKERS)
    frames = read({"color": path, "thermal": path})
    assert [frame.planes["thermal"][0, 0] for frame in frames] == [0, 0, 0, 1, 1, 2]
    assert frames[5].time == pytest.approx(0.165, abs=1e-4)
    np.testing.assert_array_equal(frames[0].planes["color"], scene)
    assert {channel: points.tolist() for channel, points in stored_markers(path).items()} == {"thermal": MARKERS}


def test_raw_wmca_without_timestamps_goes_by_frame_number(scene, tmp_path):
    path = write(tmp_path / "raw.h5", {"intelsr300_bgr": [scene] * 6, "intelsr300_depth": counting(5)})
    assert [frame.planes["depth"][0, 0] for frame in read({"color": path, "depth": path})] == [0, 1, 2, 3, 4]
    assert stored_markers(path) == {}


def test_timestamps_must_match_the_frames(tmp_path):
    with h5py.File(write(tmp_path / "raw.h5", {"seek_ir": counting(5)}), "a") as file:
        file["seek_ir"].attrs["timestamps"] = [0, 33]
    with pytest.raises(InputError, match="one timestamp for each of its 5 frames"):
        read({"thermal": tmp_path / "raw.h5"})


@pytest.mark.parametrize("way", ["link", "storage", "virtual"])
@pytest.mark.parametrize("name", ["depth", "Frame_0/array"])
def test_data_in_another_file_is_refused(way, name, tmp_path):
    other = str(write(tmp_path / "other.h5", {"depth": np.ones((8, 8), np.uint8)}))
    with h5py.File(tmp_path / "pointer.h5", "w") as file:
        if way == "link":
            file[name] = h5py.ExternalLink(other, "depth")
        elif way == "storage":
            file.create_dataset(name, (8, 8), np.uint8, external=[(other, 0, 64)])
        else:
            layout = h5py.VirtualLayout((8, 8), np.uint8)
            layout[:] = h5py.VirtualSource(other, "depth", (8, 8))
            file.create_virtual_dataset(name, layout)
    with pytest.raises(InputError, match="another file"):
        read({"depth": tmp_path / "pointer.h5"})


@pytest.mark.parametrize(("shape", "chunks"), [((20000, 20000), None), ((1000, 500, 500), (1000, 500, 500))])
def test_limits_hold_for_a_small_file_that_declares_much(shape, chunks, tmp_path):
    with h5py.File(tmp_path / "large.h5", "w") as file:
        file.create_dataset("depth", shape, np.uint16, chunks=chunks)
    with pytest.raises(LimitError):
        read({"depth": tmp_path / "large.h5"})


def test_truncated_file_is_refused(tmp_path):
    with pytest.raises(InputError, match="cut short"):
        read({"depth": write(tmp_path / "a.h5", {"depth": counting(50)}).read_bytes()[:-100]})
