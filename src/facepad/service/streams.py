"""Live frames over a WebSocket: one picture in each message, and one answer to each, in order."""

import asyncio
from contextlib import suppress
from dataclasses import replace
from functools import partial
from time import monotonic

from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect, status
from pydantic import ValidationError
from starlette.types import Message

from facepad.errors import InputError
from facepad.runtime import Stream
from facepad.service.checks import Framing
from facepad.service.state import CurrentService, Service
from facepad.service.uploads import refuse_hdf5
from facepad.service.workload import busy

PATH = "/v1/stream"
SUBPROTOCOL = "facepad"
MAX_STREAMS = 32
MAX_FRAME_BYTES = 4 * 2**20
LONGEST_SILENCE_SECONDS = 30.0
_CLOSE_CODES = {
    408: status.WS_1008_POLICY_VIOLATION,
    415: status.WS_1003_UNSUPPORTED_DATA,
    422: status.WS_1008_POLICY_VIOLATION,
    503: status.WS_1013_TRY_AGAIN_LATER,
}

router = APIRouter()


@router.websocket(PATH)
async def stream(service: CurrentService, socket: WebSocket) -> None:
    with suppress(WebSocketDisconnect):
        await socket.accept(SUBPROTOCOL if SUBPROTOCOL in socket.scope["subprotocols"] else None)
        service.open_streams += 1
        try:
            await _answer_frames(service, socket)
        except HTTPException as refusal:
            await socket.close(_CLOSE_CODES[refusal.status_code], refusal.detail)
        finally:
            service.open_streams -= 1


async def _answer_frames(service: Service, socket: WebSocket) -> None:
    if service.open_streams > MAX_STREAMS:
        raise busy()
    judge = _open_stream(service, socket)
    arrival, ran_ahead = asyncio.ensure_future(socket.receive()), False
    try:
        while True:
            frame = await _next_frame(arrival)
            # A frame that was sent before the last answer has waited somewhere, perhaps since the client last paused.
            if not ran_ahead:
                captured = monotonic()
            arrival = asyncio.ensure_future(socket.receive())
            check = partial(judge.check, {service.main_channel: frame}, captured=captured)
            with service.workload.place(len(frame)):
                try:
                    result = await service.workload.run(check)
                except InputError as error:
                    result = replace(judge.latest, advice=str(error))
            ran_ahead = arrival.done()
            if ran_ahead and arrival.result()["type"] == "websocket.disconnect":
                return
            await socket.send_json(service.answer(result, PATH))
    finally:
        arrival.cancel()


def _open_stream(service: Service, socket: WebSocket) -> Stream:
    try:
        return service.model.stream(**Framing.model_validate(dict(socket.query_params)).arguments())
    except InputError, ValidationError:
        # The reason for closing has room for 123 bytes, so it cannot quote the client.
        raise HTTPException(422, "A stream takes one parameter at most: box or region, as X,Y,WIDTH,HEIGHT.") from None


async def _next_frame(arrival: asyncio.Future[Message]) -> bytes:
    try:
        message = await asyncio.wait_for(arrival, LONGEST_SILENCE_SECONDS)
    except TimeoutError:
        raise HTTPException(408, f"No frame came for {LONGEST_SILENCE_SECONDS:g} seconds.") from None
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if message.get("bytes") is None:
        raise HTTPException(415, "Send each frame as a binary message that holds one picture, such as a JPEG.")
    refuse_hdf5(message["bytes"])
    return message["bytes"]
