"""Checking and explaining one capture."""

from base64 import b64encode
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Annotated, Any

import cv2
from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import JSONResponse
from pydantic import BaseModel, ConfigDict, Field

from facepad.errors import InputError
from facepad.faces import parse_box
from facepad.report import explanation
from facepad.runtime import Result
from facepad.service.answers import Checked, CheckedVerdictOnly, Explained, responses
from facepad.service.state import CurrentService, Service
from facepad.service.uploads import BINARY, form_schema, receiving
from facepad.vocabulary import CHANNELS, Channel

_FIELDS = ("file", *CHANNELS)
_BODY = {
    "requestBody": {
        "required": True,
        "description": (
            "A picture or video: as the body, as the field `file`, or with a field for each channel. The first two "
            "are the colour channel, or the model's only one. A channel that the model would ignore is refused."
        ),
        "content": {"application/octet-stream": {"schema": BINARY}, **form_schema(dict.fromkeys(_FIELDS, BINARY))},
    }
}


class Framing(BaseModel):
    """Where the face is. A misspelt parameter is refused, since ignoring it would judge some other face."""

    model_config = ConfigDict(extra="forbid")

    box: str | None = Field(None, description="X,Y,WIDTH,HEIGHT in pixels: judge this face, and look for no other.")
    region: str | None = Field(None, description="X,Y,WIDTH,HEIGHT in pixels: ignore faces outside this region.")

    def arguments(self) -> dict[str, Any]:
        return {"box": parse_box(self.box), "region": parse_box(self.region, "region")}


class UploadFraming(Framing):
    aligned: bool = Field(False, description="The upload is a finished face crop: only a blank one is refused.")

    def arguments(self) -> dict[str, Any]:
        return super().arguments() | {"aligned": self.aligned}


_UploadQuery = Annotated[UploadFraming, Query()]


def router(verdict_only: bool) -> APIRouter:
    routes = APIRouter()
    answer = CheckedVerdictOnly if verdict_only else Checked
    routes.post("/v1/check", responses=responses(answer), openapi_extra=_BODY)(check)
    routes.post("/v1/explain", responses=responses(Explained), openapi_extra=_BODY)(explain)
    return routes


async def check(service: CurrentService, request: Request, framing: _UploadQuery) -> JSONResponse:
    """Judge a capture. Every verdict comes with status 200: accept only when `verdict` is `bona_fide`."""
    arguments = framing.arguments()
    async with _capture(service, request) as (name, files):
        result = await service.workload.run(lambda: service.model.check(files, **arguments))
    return JSONResponse({"path": name, **service.answer(result, "/v1/check")})


async def explain(service: CurrentService, request: Request, framing: _UploadQuery) -> JSONResponse:
    """Judge a capture, and draw where the model sees evidence of an attack."""
    if cause := why_no_explanation(service):
        raise HTTPException(403, cause)
    arguments = framing.arguments()

    def draw() -> tuple[Result, str | None]:
        explained = explanation.explain(service.model, files, **arguments)
        if explained.picture is None:
            return explained.result, None
        _, png = cv2.imencode(".png", explained.picture[..., ::-1])
        return explained.result, "data:image/png;base64," + b64encode(png.tobytes()).decode()

    async with _capture(service, request) as (name, files):
        result, picture = await service.workload.run(draw)
    return JSONResponse({"path": name, **service.answer(result, "/v1/explain"), "explanation": picture})


def why_no_explanation(service: Service) -> str | None:
    if service.options.verdict_only:
        return "This service gives verdicts only."
    return None if service.model.card.maps else "This model gives no map of its evidence."


@asynccontextmanager
async def _capture(service: Service, request: Request) -> AsyncIterator[tuple[str | None, dict[Channel, bytes]]]:
    """The name of the first channel's file, and each channel's content."""
    async with receiving(service, request, _FIELDS, len(_FIELDS)) as uploads:
        given = {service.main_channel if each.field_name == "file" else each.field_name: each for each in uploads}
        if len(given) < len(uploads):
            raise InputError(f"A channel came twice (`file` is {service.main_channel}). Send one capture a request.")
        if not given:
            raise InputError("The form holds no file. Send one in the field `file`.")
        files = {channel: given[channel].content for channel in CHANNELS if channel in given}
        yield given[next(iter(files))].file_name, files
