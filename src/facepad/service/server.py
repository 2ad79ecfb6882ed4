"""Running the service on Uvicorn, in this process or in several."""

import logging
import signal
import socket
from contextlib import suppress
from functools import partial

import cv2
import numpy as np
import uvicorn
from fastapi import FastAPI

from facepad.errors import FacepadError
from facepad.runtime import Model, load
from facepad.service.app import create_app
from facepad.service.monitoring import shared_between_workers
from facepad.service.options import Options
from facepad.service.streams import MAX_FRAME_BYTES
from facepad.service.supervision import Supervisor, stop_with_parent

logger = logging.getLogger(__name__)

SHUTDOWN_SECONDS = 90


def run(options: Options) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in flight."""
    config = uvicorn.Config(
        partial(_worker_app, options),
        factory=True,
        workers=options.workers,
        log_level="warning",
        access_log=False,
        server_header=False,
        proxy_headers=False,
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=SHUTDOWN_SECONDS,
    )
    # A bad model is reported here, once, and not by each worker as it dies.
    if options.workers > 1:
        _load(options)
    else:
        config.load()
    # Having shut down, Uvicorn raises the signal again. That should end the command as quietly as Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with _listen(options.host, options.port) as listener, suppress(KeyboardInterrupt):
        host = f"[{options.host}]" if listener.family == socket.AF_INET6 else options.host
        logger.info("Serving on http://%s:%d/ (Ctrl-C stops it)", host, listener.getsockname()[1])
        if options.workers == 1:
            uvicorn.Server(config).run([listener])
        else:
            with shared_between_workers():
                Supervisor(config, sockets=[listener]).run()


def _listen(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError) as error:
        raise FacepadError(f"Cannot listen on {host}, port {port}: {error}. Choose another --port or --host.") from None
    # Connections inherit it. Asyncio's own loop, which Windows uses, would hold back each answer's body by 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _load(options: Options) -> Model:
    model = load(options.model, at=options.at, threads=1, detector=options.detector)
    # The first run pays for lazy imports and compiling, and shows a graph that cannot run.
    model.infer(np.zeros((1, *model.card.cropping.shape), np.uint8), ["score"])
    return model


def _worker_app(options: Options) -> FastAPI:
    """The application, and the settings that hold for a whole process, which here is the service's own."""
    cv2.setNumThreads(0)
    # Its warnings quote bytes of the upload.
    logging.getLogger("python_multipart").setLevel(logging.CRITICAL)
    if options.workers > 1:
        stop_with_parent()
    return create_app(_load(options), options)
