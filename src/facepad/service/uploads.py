"""Reading uploads into memory, within limits on their size and time. None ever touches the disk."""

import asyncio
import sys
from collections.abc import AsyncGenerator, AsyncIterator, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any

from fastapi import HTTPException, Request
from starlette.datastructures import UploadFile
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import ClientDisconnect

from facepad.errors import InputError, LimitError
from facepad.service.state import Service

LONGEST_PAUSE_SECONDS = 10.0
LONGEST_UPLOAD_SECONDS = 60.0
BINARY = {"type": "string", "format": "binary"}


@dataclass(frozen=True)
class Upload:
    field_name: str
    """A raw body counts as the field `file`."""
    file_name: str | None
    content: bytes = field(repr=False)


@asynccontextmanager
async def receiving(
    service: Service, request: Request, fields: Collection[str], max_files: int
) -> AsyncIterator[list[Upload]]:
    """The request's files in the order sent, with its place in the queue held throughout the block."""
    limit = service.options.max_upload_bytes
    size = int(request.headers.get("content-length", limit))
    _check_size(size, limit)
    with service.workload.place(size):
        uploads = await _read(request, size, max_files)
        for upload in uploads:
            if upload.field_name not in fields:
                raise InputError(f"Unknown field {upload.field_name[:40]!a}. The fields are {', '.join(fields)}.")
            refuse_hdf5(upload.content)
        yield uploads


def refuse_hdf5(content: bytes) -> None:
    # The HDF5 library is not hardened against hostile files, and its format can name other files.
    if content.startswith(b"\x89HDF"):
        raise HTTPException(415, "The service takes no HDF5. Send each channel as a picture, video or .npy file.")


def form_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """For OpenAPI. FastAPI's own file parameters would read a body before any limit, and spool it to disk."""
    schema = {"type": "object", "properties": properties, "additionalProperties": False, "minProperties": 1}
    return {"multipart/form-data": {"schema": schema}}


async def _read(request: Request, limit: int, max_files: int) -> list[Upload]:
    now = asyncio.get_running_loop().time
    end = now() + LONGEST_UPLOAD_SECONDS

    async def chunks(deadline: asyncio.Timeout) -> AsyncGenerator[bytes]:
        received = 0
        async for chunk in request.stream():
            received += len(chunk)
            _check_size(received, limit)
            deadline.reschedule(min(now() + LONGEST_PAUSE_SECONDS, end))
            yield chunk

    try:
        async with asyncio.timeout(LONGEST_PAUSE_SECONDS) as deadline:
            if request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
                form = _Form(request.headers, chunks(deadline), max_files=max_files, max_fields=max_files)
                return await form.uploads()
            return [Upload("file", None, b"".join([chunk async for chunk in chunks(deadline)]))]
    except TimeoutError, ClientDisconnect:
        raise HTTPException(408, "The upload stalled or took too long.", {"Connection": "close"}) from None
    except MultiPartException as error:
        raise HTTPException(400, f"Cannot read the form: {error.message}") from None


class _Form(MultiPartParser):
    """Starlette's parser would move a large file to disk, and take a form that breaks off for a whole one."""

    spool_max_size = sys.maxsize
    _ended = False

    def on_end(self) -> None:
        self._ended = True

    async def uploads(self) -> list[Upload]:
        form = await self.parse()
        try:
            if not self._ended:
                raise MultiPartException("It is cut short, with no closing boundary.")
            return [await _upload(name, part) for name, part in form.multi_items()]
        finally:
            await form.close()


async def _upload(name: str, part: UploadFile | str) -> Upload:
    if isinstance(part, str):
        raise InputError(
            f"The field {name[:40]!a} holds text, and no path or URL is ever fetched. "
            "Send the file itself, with a file name (curl -F file=@visitor.jpg)."
        )
    return Upload(name, part.filename, await part.read())


def _check_size(size: int, limit: int) -> None:
    if size > limit:
        raise LimitError(f"The upload is past the limit of {limit:,} bytes. Send a smaller or shorter copy.")
