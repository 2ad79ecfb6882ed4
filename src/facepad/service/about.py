"""What the service says of itself."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from facepad.service.answers import responses
from facepad.service.camera_test import why_no_camera_test
from facepad.service.checks import why_no_explanation
from facepad.service.state import CurrentService

_NEEDS_NO_KEY: dict[str, Any] = {"security": [{}]}

router = APIRouter(responses=responses())


class Health(BaseModel):
    status: Literal["ok"]


class Offer(BaseModel):
    needs_key: bool
    max_upload_bytes: int
    why_no_explanation: str | None = Field(description="Null when /v1/explain is on.")
    why_no_camera_test: str | None = Field(description="Null when /v1/camera-test is on for this caller.")


@router.get("/healthz", openapi_extra=_NEEDS_NO_KEY)
async def health() -> Health:
    """Answers once the model is loaded, and also while the queue is full."""
    return Health(status="ok")


@router.get("/v1/service", openapi_extra=_NEEDS_NO_KEY)
async def offer(service: CurrentService, request: Request) -> Offer:
    """What this service offers to this caller."""
    return Offer(
        needs_key=bool(service.options.api_key),
        max_upload_bytes=service.options.max_upload_bytes,
        why_no_explanation=why_no_explanation(service),
        why_no_camera_test=why_no_camera_test(service, request),
    )


@router.get("/v1/model")
async def card(service: CurrentService) -> dict[str, Any]:
    """The model's card."""
    return service.model.card.public()


@router.get("/metrics", response_class=PlainTextResponse, responses=responses())
def metrics(service: CurrentService) -> Response:
    """Prometheus metrics, summed over all workers."""
    return Response(service.metrics.exposition(), media_type="text/plain; version=0.0.4")
