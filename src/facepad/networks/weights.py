"""Reading a user's file of weights, strictly and without running pickled code."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor, nn

from facepad.errors import InputError


def read_weights(path: Path) -> dict[str, Tensor]:
    """The tensors of a safetensors or `torch.save` file, on the CPU, without DataParallel's `module.` prefix."""
    path = path.expanduser()
    if not path.is_file():
        raise InputError(f"{path}: there is no such file of weights. Correct network.weights.")
    try:
        saved = load_file(path) if path.suffix == ".safetensors" else torch.load(path, "cpu", weights_only=True)
    except Exception as error:  # A damaged pickle can raise nearly any type.
        raise InputError(
            f"{path}: expected a .safetensors file, or a torch.save file of plain tensors. "
            "Other pickles could run code and are not read: save the tensors alone."
        ) from error
    tensors = saved.get("state_dict", saved) if isinstance(saved, dict) else None
    if not isinstance(tensors, dict) or not all(isinstance(tensor, Tensor) for tensor in tensors.values()):
        raise InputError(f"{path}: expected named tensors, at the top or under 'state_dict'.")
    return {str(key).removeprefix("module."): tensor for key, tensor in tensors.items()}


def load_strictly(module: nn.Module, tensors: Mapping[str, Tensor], path: Path, architecture: str) -> None:
    """Fill every tensor of `module`, so that no layer is left random unnoticed."""
    # Batch norm's step counter is absent from older files and takes no part in the result.
    expected, given = (
        {key: tensor.shape for key, tensor in named.items() if not key.endswith("num_batches_tracked")}
        for named in (module.state_dict(), tensors)
    )
    faults = {
        "missing": [key for key in expected if key not in given],
        "unexpected": [key for key in given if key not in expected],
        "of another shape": [key for key in given if key in expected and given[key] != expected[key]],
        "not finite": [key for key in given if not tensors[key].isfinite().all()],
    }
    if found := [f"{len(keys)} {fault} (such as {keys[0]!r})" for fault, keys in faults.items() if keys]:
        raise InputError(
            f"{path} does not hold the weights of {architecture}. Tensors: {', '.join(found)}. "
            "Name the file's own architecture in network.backbone, or another file in network.weights."
        )
    module.load_state_dict(tensors, strict=False)


def file_licence(path: Path, architecture: str) -> str:
    return f"{architecture} weights from the file {path.name}: under the terms of that file's publisher"
