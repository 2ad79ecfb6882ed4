"""The user's own code, which a recipe names as `module:name`. It is imported for training alone."""

import ast
import importlib
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from operator import attrgetter
from pathlib import Path
from types import ModuleType
from typing import Any

from facepad.cache import content_digest, key_of
from facepad.errors import FacepadError, InputError

_REFERENCE = re.compile(r"(?!\d)\w+(\.\w+)*:\w+(\.\w+)*")
# Even from a checkout, these are never imported twice.
_LIBRARIES = frozenset({"__main__", "facepad", "timm", "torch", *sys.stdlib_module_names})
_first_digests: dict[str, str] = {}
_modules: dict[str, tuple[str, ModuleType]] = {}
"""Each named module as it was last imported, with the digest that its sources then had."""
_importing: set[str] = set()


def is_reference(value: object) -> bool:
    return isinstance(value, str) and bool(_REFERENCE.fullmatch(value))


def name_of(code: Any) -> str:
    """For cards and messages."""
    return code if isinstance(code, str) else getattr(code, "__name__", type(code).__name__)


def imported(reference: str, folders: Sequence[Path], digest: str) -> Any:
    """What a reference names, in the state of its files that has this `source_digest`."""
    module, _, name = reference.partition(":")
    if module in _importing:
        raise InputError(f'Importing {module} starts its work again. Put that under `if __name__ == "__main__":`.')
    if module not in _modules or _modules[module][0] != digest:
        if source_digest(reference, folders) != digest:
            raise InputError(f"The code of {reference} has changed since the start, or differs on this machine.")
        _importing.add(module)
        try:
            with blaming(f"{reference} cannot be imported"):
                _modules[module] = digest, _imported_anew(module, digest)
        finally:
            _importing.remove(module)
    with blaming(f"{reference} cannot be found"):
        found = attrgetter(name)(_modules[module][1])
    if not callable(found):
        raise InputError(f"{reference} must name a class or a function, not {type(found).__name__}.")
    return found


def reference_to(value: Any) -> Any:
    """A class or function by a name under which other processes find it. What is not code is given back."""
    if not callable(value):
        return value
    module = getattr(value, "__module__", None)
    if module == "__main__":
        module = Path(vars(sys.modules[module]).get("__file__", "")).stem
    reference = f"{module}:{getattr(value, '__qualname__', '')}"
    if not is_reference(reference):
        raise InputError(
            f"Each run builds its own {name_of(value)}, perhaps in another process. Give a class or a function from "
            "the top level of a Python file, not an instance, a lambda or one from a notebook."
        )
    return reference


def own_search_path() -> list[Path]:
    """The folders in which this process finds code that is not installed, and a cluster's worker would not look."""
    return list(filter(_is_editable, (Path(entry).absolute() for entry in sys.path)))


def source_digest(reference: str, folders: Sequence[Path]) -> str:
    """Of the named package, and of every module that it imports and that is not installed."""
    sys.path[:] = dict.fromkeys([*map(str, folders), *sys.path])
    importlib.invalidate_caches()
    sources = _sources(reference.partition(":")[0])
    return key_of([(name, [content_digest(file) for file in files]) for name, files in sorted(sources.items())])


@contextmanager
def blaming(what: str) -> Iterator[None]:
    """Turn a fault in the user's code into a message that names it and its line."""
    try:
        yield
    except FacepadError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        own = [each for each in frames if Path(each.filename).is_file() and _is_editable(Path(each.filename))]
        place = f" ({Path(own[-1].filename).name}, line {own[-1].lineno})" if own else ""
        cause = re.split(r"\n| Please feel free", str(error).strip())[0][:400]
        raise InputError(f"{what}: {type(error).__name__}: {cause}{place}") from error


def _imported_anew(name: str, digest: str) -> ModuleType:
    """A notebook or a worker may hold an earlier state of the code, whose results must not pass for this one's."""
    sources, package = _sources(name), name.partition(".")[0]
    editable = {top for top, files in sources.items() if top not in _LIBRARIES and all(map(_is_editable, files))}
    if package not in editable and _first_digests.setdefault(package, digest) != digest:
        raise InputError(f"{package} was installed anew while this process ran. Start it again.")
    for loaded in [each for each in sys.modules if each.partition(".")[0] in editable]:
        del sys.modules[loaded]
    return importlib.import_module(name)


def _sources(module: str) -> dict[str, list[Path]]:
    """The files of each top-level module that counts."""
    package = module.partition(".")[0]
    if package == "__main__":
        raise InputError("Other processes cannot import __main__. Name the script by its file: my_script:MyNet.")
    sources = {package: _files_of(package)}
    if not sources[package]:
        raise InputError(
            f"There is no module named {package!r}. Install it, or put it in the working folder or beside the "
            "recipe or spec that names it."
        )
    unread = list(filter(_is_editable, sources[package]))
    while unread:
        for name in _imports_of(unread.pop()) - sources.keys() - _LIBRARIES:
            if files := _files_of(name, editable_only=True):
                sources[name] = files
                unread += files
    return sources


def _files_of(name: str, *, editable_only: bool = False) -> list[Path]:
    # `importlib.util.find_spec` would answer from sys.modules, which may hold a namesake from another folder.
    spec = next(filter(None, (finder.find_spec(name, None) for finder in sys.meta_path)), None)
    if spec is None:
        return []
    places = [Path(each) for each in spec.submodule_search_locations or [spec.origin or ""] * spec.has_location]
    wanted = filter(_is_editable, places) if editable_only else places
    return [file for place in wanted for file in (sorted(place.rglob("*.py")) if place.is_dir() else [place])]


def _imports_of(file: Path) -> set[str]:
    names: list[str] = []
    # The import itself reports a broken file, if that file is needed.
    with suppress(SyntaxError, ValueError):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import):
                names += [alias.name for alias in node.names]
            elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names.append(node.module)
    return {name.partition(".")[0] for name in names}


def _is_editable(file: Path) -> bool:
    """Whether it is the user's own, and not a part of Python, of facepad or of an installed package."""
    installed = {"site-packages", "dist-packages"} & set(file.parts)
    return not (installed or any(map(file.is_relative_to, (Path(ast.__file__).parent, Path(__file__).parents[1]))))
