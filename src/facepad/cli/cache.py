"""`facepad cache`."""

from typing import Annotated

import typer

from facepad.cli.layout import console, plain


def cache(clear: Annotated[bool, typer.Option("--clear", help="Delete all that is not in use.")] = False) -> None:
    """Show or clear the cache. FACEPAD_CACHE moves it, and FACEPAD_KEEP_CACHE=1 keeps face crops between commands."""
    from facepad.cache import cache_folder, cache_size, clear_cache, remove_leftovers

    remove_leftovers()
    if clear:
        clear_cache()
    console.print(plain(f"{cache_folder()}: {cache_size() / 1e6:,.1f} MB"), soft_wrap=True)
