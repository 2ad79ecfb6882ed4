"""`facepad cache`."""

from typing import Annotated

import typer

from facepad.cli.console import console, plain


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete all that is cached.")] = False) -> None:
    """Show or clear the cache of face crops, features and checkpoints. Set FACEPAD_CACHE to move it."""
    from facepad.data.cache import cache_folder, cache_size, clear_cache

    if clear:
        clear_cache()
    console.print(plain(f"{cache_folder()}: {cache_size() / 1e6:,.1f} MB"), soft_wrap=True)
