"""The written contract of a model file: what another program must do around the graph to get facepad's verdicts."""

import hashlib
import json
from typing import Any

import numpy as np
import onnx
from jinja2 import Environment, PackageLoader, StrictUndefined

from facepad.faces import Face, View, alignment, monochrome, normalisation, placement, quality
from facepad.faces.face import SIZEABLE, TEMPLATE
from facepad.runtime import Model, decision

# The landmarks whose means each alignment fits.
_ANCHORS = {"five-point": [[0], [1], [2], [3], [4]], "lightcnn": [[0, 1], [3, 4]], "eyes": [[0], [1]]}


def contract_of(model: Model) -> str:
    """Markdown that ends in one JSON block of constants."""
    constants = _constants(model)
    # Only this block holds text from the card, which must not be able to end it.
    entries = (f"  {json.dumps(key)}: {json.dumps(value)}".replace("`", "\\u0060") for key, value in constants.items())
    environment = Environment(
        loader=PackageLoader("facepad.exporting"),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    return environment.get_template("contract.md").render(
        card=model.card,
        cropping=model.card.cropping,
        outputs=model.outputs,
        input=constants["input"],
        constants="{\n" + ",\n".join(entries) + "\n}",
        unit_spread=np.linalg.norm(TEMPLATE - TEMPLATE.mean(axis=0)),
        sizeable=SIZEABLE,
        alignment=alignment,
        monochrome=monochrome,
        quality=quality,
        normalisation=normalisation,
        decision=decision,
    )


def _constants(model: Model) -> dict[str, Any]:
    card, cropping = model.card, model.card.cropping
    tensor = onnx.load_from_string(model.content).graph.input[0]
    kind = tensor.type.tensor_type
    registration = cropping.registration
    return {
        "sha256": hashlib.sha256(model.content).hexdigest(),
        "input": {
            "name": tensor.name,
            "dtype": onnx.helper.tensor_dtype_to_np_dtype(kind.elem_type).name,
            "shape": ["N", *([kind.shape.dim[1].dim_value] if card.descriptor else cropping.shape)],
        },
        "detector": card.detector,
        "descriptor": card.descriptor,
        "size": cropping.size,
        "clip": cropping.clip,
        "channels": cropping.channels,
        "planes": cropping.planes,
        "views": [_view(view, cropping.size) for view in cropping.views],
        "deviations": {name: count for name, count in normalisation.DEVIATIONS.items() if name in cropping.channels},
        "unit_free": cropping.unit_free,
        "homographies": registration.homographies if registration else {},
        "sizes": registration.sizes if registration else {},
        "outputs": model.outputs,
        "attack_families": card.attack_families,
        "maps": [each.model_dump() for each in card.maps],
        "threshold": card.threshold,
        "tested_attack_types": card.tested_attack_types,
        "licences": card.licences,
    }


def _view(view: View, size: int) -> dict[str, Any]:
    """Every rotated view as one fit: where it puts an average face's anchors is its template."""
    if view.alignment == "surroundings":
        return {"surroundings": view.scale, "extend": True}
    face = Face.filling((0, 0, 1, 1))
    to_view = np.linalg.inv(placement(face, view, size))
    landmarks = face.landmarks @ to_view[:2, :2].T + to_view[:2, 2]
    anchors = _ANCHORS[view.alignment]
    template = [landmarks[group].mean(axis=0).round(8).tolist() for group in anchors]
    return {"anchors": anchors, "template": template, "extend": view.extend}
