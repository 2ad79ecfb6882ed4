"""Putting the routes, the guard and the metrics together."""

from importlib.metadata import version

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from facepad.errors import InputError
from facepad.runtime import Model
from facepad.service import about, camera_test, checks, page, streams
from facepad.service.access import Guard
from facepad.service.answers import fault_response
from facepad.service.monitoring import CountRequests
from facepad.service.options import Options
from facepad.service.state import Service


def create_app(model: Model, options: Options) -> FastAPI:
    """The application of one worker. Load the model with `threads=1`: requests are scored side by side."""
    app = FastAPI(
        title="facepad",
        version=version("facepad"),
        description=f"Face presentation attack detection. The WebSocket {streams.PATH} takes live frames.",
        # FastAPI's own pages of documentation load scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        exception_handlers={InputError: _refuse, RequestValidationError: _refuse},
    )
    app.state.service = service = Service(model.within(options.limits), options)
    for router in (checks.router(options.verdict_only), streams.router, camera_test.router, about.router, page.router):
        app.include_router(router)
    app.add_middleware(Guard, api_key=options.api_key)
    app.add_middleware(CountRequests, metrics=service.metrics)
    if options.api_key:
        schema = app.openapi()
        schema["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"key": []}]
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    return fault_response(error)
