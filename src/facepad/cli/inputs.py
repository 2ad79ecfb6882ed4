"""From the paths on a command line to the captures that they name."""

from dataclasses import dataclass, replace
from pathlib import Path

from facepad.errors import InputError
from facepad.faces.cropper import refuse_unread
from facepad.media import find_media
from facepad.runtime.channels import by_channel
from facepad.vocabulary import CHANNELS, Channel


@dataclass(frozen=True)
class Input:
    files: dict[Channel, Path]
    folder: Path
    """The folder that was named, or else the one that holds the files."""

    @property
    def path(self) -> Path:
        return next(iter(self.files.values()))


def gather(names: list[str], **channel_files: Path | None) -> list[Input]:
    """Each file, and each one in each folder. With channel files, they and at most one path are one capture."""
    # An unset shell variable gives an empty name, which as a Path is the current folder.
    if "" in names:
        raise InputError("One of the paths is empty. Name a picture, a video or a folder.")
    paths = list(map(Path, names))
    if files := {channel: file for channel in CHANNELS if (file := channel_files.get(channel))}:
        if len(paths) > 1 or any(path.is_dir() for path in paths):
            raise InputError("--depth, --infrared and --thermal describe one capture, so give at most one colour file.")
        files = {"color": paths[0], **files} if paths else files
        return [Input(files, next(iter(files.values())).parent)]
    if not paths:
        raise InputError("Name a picture, a video or a folder.")
    inputs = []
    for path in paths:
        if not path.is_dir():
            inputs.append(Input({"color": path}, path.parent))
        elif found := find_media(path):
            inputs += [Input({"color": file}, path) for file in found]
        else:
            raise InputError(f"{path}: no pictures or videos in this folder.")
    return inputs


def with_channels(inputs: list[Input], sensors: tuple[Channel, ...]) -> list[Input]:
    """For a model that reads more than colour, join the files of each capture by their names, as training does."""
    refuse_unread(inputs[0].files, sensors)
    if sensors == ("color",) or set(inputs[0].files) != {"color"}:
        return inputs
    from facepad.data.folders import group_channels

    by_folder: dict[Path, list[Path]] = {}
    for item in inputs:
        by_folder.setdefault(item.folder, []).append(item.path)
    return [
        _spread(Input(files, folder), sensors)
        for folder, found in by_folder.items()
        for captures in group_channels(folder, found).values()
        for files in captures
    ]


def _spread(item: Input, sensors: tuple[Channel, ...]) -> Input:
    """A lone file whose name tells no channel is a bare source."""
    if set(item.files) != {"color"}:
        return item
    return replace(item, files=dict.fromkeys(by_channel(item.path, sensors), item.path))
