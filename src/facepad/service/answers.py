"""What the service answers, as OpenAPI describes it."""

from typing import Any

from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from facepad.errors import LimitError
from facepad.faces import Reason
from facepad.runtime import Result, Verdict


class VerdictOnly(BaseModel):
    """All that verdict-only mode tells. Fields are listed to be let out, so that a new one stays in."""

    verdict: Verdict
    reason: Reason | None = Field(description="Why the verdict is undetermined.")
    advice: str | None = Field(description="For the person at the camera.")
    box: list[int] | None = Field(description="The face's left, top, width and height in the upright picture.")
    best_frame: int | None = Field(None, description="For an accepted video or attempt, the frame for a recogniser.")
    best_box: list[int] | None = Field(None, description="The face's box in that frame.")
    attempt: int | None = Field(None, description="In a stream, the number of the latest attempt.")
    final: bool | None = Field(None, description="In a stream, whether this answer ends an attempt.")


class Scored(VerdictOnly):
    score: float | None = Field(description="Higher is more bona fide, and accepted from the threshold up.")
    threshold: float
    attack_type: str | None = Field(description="The family whose branch recognised the attack, or `unknown`.")
    attack_scores: dict[str, float] = Field(description="Each branch's score, which rises towards bona fide.")
    frame: int | None = Field(None, description="For a frame of a video, its number.")
    time: float | None = Field(None, description="For a frame of a video, its time in seconds.")
    skipped_frames: int | None = Field(None, description="For a video, how many sampled frames were unusable.")
    frames: list[Scored] | None = Field(None, description="For a video, the result of each sampled frame.")


class Named(BaseModel):
    path: str | None = Field(description="The name of the uploaded file; null for a raw body.")
    model: str = Field(description="The first 12 hex digits of the model's SHA-256.")


class Checked(Scored, Named):
    """The object that `facepad check --json` prints, with the model's identity."""


class CheckedVerdictOnly(VerdictOnly, Named):
    """A verdict without scores."""


class Explained(Checked):
    explanation: str | None = Field(description="A PNG picture as a data URL; null when no face could be scored.")


class Fault(BaseModel):
    detail: str = Field(description="The cause and, where there is one, the remedy.")


_FAULTS = {
    400: "The multipart body is malformed.",
    401: "The API key is missing or wrong.",
    403: "The caller is another site's page, or this route is switched off.",
    408: "The body came too slowly.",
    413: "Past a limit on bytes, pixels, frames or seconds.",
    415: "HDF5, which the service does not take.",
    422: "An unreadable file, or a wrong field or parameter.",
    503: "The queue is full. Try again after Retry-After seconds.",
}


def responses(model: type[BaseModel] | None = None) -> dict[int | str, dict[str, Any]]:
    """For OpenAPI: the faults of any route, or with `model`, the answer and the faults of a route that takes files."""
    faults: dict[int | str, dict[str, Any]] = {
        status: {"model": Fault, "description": _FAULTS[status]} for status in (_FAULTS if model else (401, 403))
    }
    return {200: {"model": model}, **faults} if model else faults


def fields_of(result: Result, verdict_only: bool) -> dict[str, Any]:
    table = result.to_dict()
    return {name: table[name] for name in VerdictOnly.model_fields if name in table} if verdict_only else table


def fault_response(error: Exception) -> JSONResponse:
    """The answer to an HTTPException, a bad parameter or an InputError. It never holds a verdict."""
    if isinstance(error, HTTPException):
        return JSONResponse({"detail": error.detail}, error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        faults = (f"{fault['loc'][-1]!a}: {fault['msg']}" for fault in error.errors())
        return JSONResponse({"detail": "Bad query parameter " + "; ".join(faults)}, 422)
    return JSONResponse({"detail": str(error)}, 413 if isinstance(error, LimitError) else 422)
