"""Live frames over a WebSocket: one picture in each message, and one answer to each, in order."""

import asyncio
from contextlib import suppress
from functools import partial

from fastapi import APIRouter, HTTPException, WebSocket, WebSocketDisconnect, status

from facepad.errors import InputError
from facepad.faces import Reason
from facepad.runtime.decision import undetermined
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
    judge = service.model.stream()
    while True:
        frame = await _next_frame(socket)
        with service.workload.place(len(frame)):
            try:
                result = await service.workload.run(partial(judge.check, {service.main_channel: frame}))
            except InputError as error:
                result = undetermined(service.model.card, Reason.UNREADABLE, advice=str(error))
        await socket.send_json(service.answer(result, PATH))


async def _next_frame(socket: WebSocket) -> bytes:
    try:
        async with asyncio.timeout(LONGEST_SILENCE_SECONDS):
            message = await socket.receive()
    except TimeoutError:
        raise HTTPException(408, f"No frame came for {LONGEST_SILENCE_SECONDS:g} seconds.") from None
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    if message.get("bytes") is None:
        raise HTTPException(415, "Send each frame as a binary message that holds one picture, such as a JPEG.")
    refuse_hdf5(message["bytes"])
    return message["bytes"]
