"""`facepad serve`."""

import os
from typing import Annotated

import typer

from facepad.cli.options import AtOption, DetectorOption, ModelOption


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    host: Annotated[str, typer.Option(help="Any address but loopback needs a key in FACEPAD_API_KEY.")] = "127.0.0.1",
    model: ModelOption = None,
    at: AtOption = None,
    workers: Annotated[int, typer.Option(min=1, max=256, help="Processes. For most speed, one for each core.")] = 1,
    verdict_only: Annotated[bool, typer.Option("--verdict-only", help="Give no score and no explanation.")] = False,
    max_upload: Annotated[int, typer.Option(min=1, max=1024, metavar="MIB", help="The largest request.")] = 32,
    detector: DetectorOption = None,
) -> None:
    """Serve checks over HTTP, with a web page to try them on."""
    from facepad.service import KEY_VARIABLE, Options, run

    run(
        Options(
            model=model,
            at=at,
            detector=detector,
            host=host,
            port=port,
            workers=workers,
            verdict_only=verdict_only,
            max_upload_bytes=max_upload * 2**20,
            api_key=os.environ.get(KEY_VARIABLE, "").strip(),
        )
    )
