"""Where a model found the evidence of an attack, drawn over the face."""

from dataclasses import dataclass, field
from pathlib import Path

import cv2
import numpy as np

from facepad.arguments import PathLike, about, checked
from facepad.errors import InputError
from facepad.faces import BoxLike, Crop, Cropping, as_picture, placement, reference_channel
from facepad.faces.resampling import Pyramid, upright
from facepad.media import ColorOrder, Source
from facepad.report.annotation import COLORS, caption, draw_banner
from facepad.report.signed_pictures import require_signable, save_signed
from facepad.runtime import Card, Model, Result
from facepad.runtime.evidence import Sighting, pool

PANEL = 320


@dataclass(frozen=True)
class Explanation:
    result: Result
    picture: np.ndarray | None = field(repr=False)
    """RGB: the face, then a panel for each branch or pixel map. None when no frame could be scored."""

    @checked
    def save(self, path: PathLike) -> None:
        """Write the picture as a PNG or a JPEG."""
        if self.picture is None:
            raise InputError(f"There is nothing to draw, since no face was scored: {self.result.reason}.")
        with about("path"):
            require_signable(Path(path))
        save_signed(Path(path), self.picture)


def explain(
    model: Model,
    source: Source,
    *,
    color: ColorOrder | None = None,
    box: BoxLike | None = None,
    region: BoxLike | None = None,
    aligned: bool = False,
) -> Explanation:
    """Check a source, and draw the evidence in it; for a video, in the frame with the lowest score."""
    if not model.card.maps:
        raise InputError(f"A model of recipe {model.card.recipe_name} gives no map of its evidence.")
    is_video, crops = model.crop(source, color=color, box=box, region=region, aligned=aligned)
    sightings: list[Sighting] = []
    worst: tuple[float, Crop, Result] | None = None
    for crop in crops:
        result = model.judge(crop)
        sightings.append(Sighting.of(crop, result) if is_video else Sighting(result))
        if result.score is not None and (worst is None or result.score < worst[0]):
            worst = result.score, crop, sightings[-1].result
    overall = pool(model.card, sightings) if is_video else sightings[0].result
    return Explanation(overall, worst and draw_evidence(model, *worst[1:]))


def draw_evidence(model: Model, crop: Crop, result: Result) -> np.ndarray:
    assert crop.pixels is not None
    maps = model.infer(crop.pixels[None], ["map"])["map"][0].clip(min=0)
    if maps.ndim != 3 or len(maps) != len(model.card.maps) or not np.isfinite(maps).all():
        raise InputError("The model's maps do not match its card, or are not finite.")
    backdrop, from_views = _backdrop(crop, model.card.cropping)
    # One scale for all panels, with a floor, so that weak evidence looks weak.
    heats = _heats(model.card, maps / max(maps.max(), 1), from_views)
    panels = [backdrop.copy()]
    draw_banner(
        panels[0], ("" if result.frame is None else f"frame {result.frame}, ") + caption(result), COLORS[result.verdict]
    )
    muted = 0.8 * cv2.cvtColor(backdrop, cv2.COLOR_RGB2GRAY)[..., None]
    for name, heat in heats.items():
        colored = cv2.applyColorMap((255 * heat).astype(np.uint8), cv2.COLORMAP_AUTUMN)[..., ::-1]
        opacity = 0.7 * heat[..., None]
        panels.append((muted * (1 - opacity) + colored * opacity).astype(np.uint8))
        score = f" (branch score {result.attack_scores[name]:.2f})" if name in result.attack_scores else ""
        draw_banner(panels[-1], f"{name} evidence{score}", (40, 40, 40))
    return np.hstack(panels)


def _backdrop(crop: Crop, cropping: Cropping) -> tuple[np.ndarray, list[np.ndarray]]:
    """An upright square that holds the widest view, and the map from each view's unit square to its pixels."""
    assert crop.pixels is not None
    if crop.face is None:
        view = crop.pixels[-1]
        picture = view[..., :3] if cropping.channels[0] == "color" else as_picture(view[..., 0])
        return cv2.resize(picture, (PANEL, PANEL)), [upright(PANEL)]
    picture = as_picture(crop.frame.planes[reference_channel(crop.frame)])
    size, extent = cropping.size, (picture.shape[1], picture.shape[0])
    views = [placement(crop.face, view, size, extent) @ upright(size) for view in cropping.views]
    widest = max(views, key=np.linalg.det)
    side = np.linalg.norm(widest[:2, :2], axis=0).max()
    square = upright(side / PANEL, *((widest @ (0.5, 0.5, 1))[:2] - side / 2))
    return Pyramid(picture).sample(square, (PANEL, PANEL), 2), [np.linalg.inv(square) @ view for view in views]


def _heats(card: Card, maps: np.ndarray, from_views: list[np.ndarray]) -> dict[str, np.ndarray]:
    """Each named map in the panel's pixels. Maps of one name, from several views, share a panel."""
    heats: dict[str, np.ndarray] = {}
    for described, values in zip(card.maps, maps, strict=True):
        smooth = cv2.resize(values, (PANEL, PANEL), interpolation=cv2.INTER_CUBIC).clip(0, 1)
        to_panel = from_views[min(described.view, len(from_views) - 1)] @ upright(1 / PANEL)
        heat = cv2.warpAffine(smooth, to_panel[:2], (PANEL, PANEL))
        heats[described.name] = np.maximum(heats.get(described.name, 0), heat)
    return heats
