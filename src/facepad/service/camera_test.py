"""The camera test: error rates on the user's own captures, and a model adapted to them. Nothing is kept."""

from base64 import b64encode
from typing import Any

import numpy as np
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from facepad.errors import InputError
from facepad.metrics import Scores, rates
from facepad.runtime import Model
from facepad.service.access import is_direct
from facepad.service.answers import Fault, responses
from facepad.service.state import CurrentService, Service
from facepad.service.uploads import BINARY, Upload, form_schema, receiving
from facepad.threads import map_on_threads
from facepad.vocabulary import BONA_FIDE

MAX_PICTURES = 200
_JOBS = -1
"""Every core: the test runs only on the user's own machine, and they are waiting for it."""
_FIELDS = (BONA_FIDE, "print", "replay")
_BODY = {
    "requestBody": {
        "required": True,
        "description": f"Up to {MAX_PICTURES} pictures in recording order, each in the field of its class.",
        "content": form_schema({name: {"type": "array", "items": BINARY} for name in _FIELDS}),
    }
}

router = APIRouter()


class CameraTest(BaseModel):
    served: dict[str, Any] = Field(description="The served model's error rates on all the pictures.")
    before: dict[str, Any] = Field(description="The served model's error rates on the pictures that were kept aside.")
    after: dict[str, Any] = Field(description="The adapted model's rates on the same pictures.")
    elsewhere: dict[str, dict[str, float]] = Field(
        description="For `bona_fide` and each family of attacks, the estimated error rate on other cameras."
    )
    skipped: int = Field(description="Pictures with no usable face.")
    warnings: list[str]
    model: str = Field(description="The adapted model's file, in base64.")


class NotAdapted(Fault):
    served: dict[str, Any] | None = Field(None, description="Given when the pictures were read, and adapting refused.")


_RESPONSES = responses(CameraTest) | {422: {"model": NotAdapted, "description": "The pictures cannot be adapted to."}}


@router.post("/v1/camera-test", responses=_RESPONSES, openapi_extra=_BODY)
async def camera_test(service: CurrentService, request: Request) -> JSONResponse:
    """Measure the model on one camera's pictures, and give back an adapted copy. The served model stays as it is."""
    if cause := why_no_camera_test(service, request):
        raise HTTPException(403, cause)
    async with receiving(service, request, _FIELDS, MAX_PICTURES) as uploads:
        return await service.workload.run(lambda: _test(service.model, uploads))


def why_no_camera_test(service: Service, request: Request) -> str | None:
    """The test hands out the model itself, with which anyone can score fakes at leisure."""
    # A key is the mark of a deployment: any other address needs one, and a proxy need not show itself.
    if service.options.api_key or service.options.verdict_only or not is_direct(request):
        return "The camera test runs only on your own machine: with no API key, no proxy and no --verdict-only."
    if service.model.card.cropping.sensors != ("color",):
        return "The camera test needs a model that reads the colour camera alone."
    if service.model.card.descriptor or "embedding" not in service.model.outputs:
        return "This model has no network with an embedding, so it cannot be adapted."
    return None


def _test(model: Model, uploads: list[Upload]) -> JSONResponse:
    from facepad.adaptation import Capture, adapt_crops
    from facepad.adaptation.measuring import judged, scored

    def cut(upload: Upload) -> Capture | None:
        is_video, crops = model.crop(upload.content)
        if is_video:
            raise InputError("The camera test takes pictures. For videos, run `facepad adapt`.")
        crop = next(crops)
        return None if crop.reason else Capture.of(crop, upload.field_name)

    found = list(map_on_threads(cut, uploads, _JOBS))
    captures = [capture for capture in found if capture]
    scores, outputs = np.full(len(uploads), np.nan), None
    if captures:
        outputs = scored(model, captures, _JOBS)
        scores[[capture is not None for capture in found]] = judged(model, outputs, captures).score
    names = np.array([upload.field_name for upload in uploads], object)
    is_live = names == BONA_FIDE
    served = rates(Scores(scores, is_live, np.where(is_live, "", names)), model.card.threshold)
    try:
        adaptation = adapt_crops(model, captures, jobs=_JOBS, outputs=outputs)
    except InputError as refusal:
        return JSONResponse(NotAdapted(detail=str(refusal), served=served).model_dump(), 422)
    answer = CameraTest(
        served=served,
        elsewhere=adaptation.elsewhere,
        before=adaptation.before,
        after=adaptation.after,
        skipped=len(uploads) - len(captures),
        warnings=list(adaptation.warnings),
        model=b64encode(adaptation.model.content).decode(),
    )
    return JSONResponse(answer.model_dump())
