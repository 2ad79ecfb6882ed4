"""The web page's files."""

from pathlib import Path

from fastapi import APIRouter, HTTPException, Response

# Stated here because Windows takes types from its registry, and browsers refuse a module of the wrong type.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {file.name: file for file in (Path(__file__).parent / "static").iterdir() if file.suffix in _TYPES}

router = APIRouter(include_in_schema=False)


@router.get("/")
def index() -> Response:
    return static_file("index.html")


@router.get("/static/{name}")
def static_file(name: str) -> Response:
    if name not in _FILES:
        raise HTTPException(404)
    return Response(_FILES[name].read_bytes(), media_type=_TYPES[_FILES[name].suffix])
