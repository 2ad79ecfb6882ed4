"""Reading and writing the one file that holds a model."""

from pathlib import Path
from typing import TYPE_CHECKING

from facepad.arguments import PathLike
from facepad.errors import InputError, LimitError
from facepad.ownership import require_replaceable
from facepad.runtime.card import CARD_KEY, FORMAT, Card
from facepad.runtime.checksum import with_checksum

if TYPE_CHECKING:
    import onnx

BUNDLED = Path(__file__).parents[1] / "models" / "bundled.onnx"
SHIPPED = {"bundled": BUNDLED, "bundled-small": BUNDLED.with_stem("bundled-small")}
MAX_MODEL_BYTES = 2**31 - 1
"""The most that ONNX can hold in one file."""


def model_file(name: PathLike) -> Path:
    """The file of a shipped model's name. Any other text, and every `Path`, is a path."""
    return SHIPPED[name] if isinstance(name, str) and name in SHIPPED else Path(name)


def read_model(path: Path) -> bytes:
    if not path.is_file():
        raise InputError(f"{path}: no such model file.")
    if path.stat().st_size > MAX_MODEL_BYTES:
        raise LimitError(f"{path}: larger than a model can be (2 GiB).")
    return path.read_bytes()


def has_card(path: Path) -> bool:
    """Whether facepad wrote this file. It looks for the card's key as protobuf encodes it, so damage is no obstacle."""
    return b"\n%c%b\x12" % (len(CARD_KEY), CARD_KEY.encode()) in read_model(path)


def require_writable(output: Path) -> None:
    """Refuse, before any long work, a model file that could not be saved or would replace something else."""
    if output.exists() and any(map(output.samefile, SHIPPED.values())):
        raise InputError("A bundled model is not changed in place. Name a new file with -o.")
    if output.is_dir() or output.suffix.lower() != ".onnx":
        raise InputError(f"{output}: name a model file that ends in .onnx.")
    require_replaceable(output, is_own=has_card)


def with_card(graph: bytes | onnx.ModelProto, card: Card) -> bytes:
    """A model file's content: a graph, with this card in today's format in place of any it had, and a checksum."""
    import onnx

    model = onnx.load_from_string(graph) if isinstance(graph, bytes) else graph
    onnx.helper.set_model_props(model, {CARD_KEY: card.but(format=FORMAT).model_dump_json()})
    return with_checksum(model.SerializeToString())
