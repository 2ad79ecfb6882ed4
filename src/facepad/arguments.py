"""Checking the arguments of public calls against their annotations, so that an error names the wrong one.

pydantic's `validate_call` would convert values and build a schema for each call, which `facepad check` has no time for.
"""

import inspect
import os
import reprlib
from annotationlib import Format
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cache, reduce, wraps
from numbers import Integral, Real
from typing import (
    Annotated,
    Any,
    Literal,
    TypeAliasType,
    Union,
    get_args,
    get_origin,
    get_protocol_members,
    is_protocol,
)

import numpy as np

from facepad.errors import ArgumentError, InputError


@dataclass(frozen=True)
class Expected:
    """In `Annotated`: what an error calls the type, and perhaps a further test of the value."""

    words: str
    test: Callable[[Any], Any] = lambda value: True
    converted: bool = False
    """The function converts what passes `test` to the type, so the value need not have it yet."""


PathLike = Annotated[str | os.PathLike[str], Expected("a path", os.fspath)]
Count = Annotated[int, Expected("a whole number from 1", lambda count: count >= 1)]
Jobs = Annotated[int, Expected("a whole number from 1, or -1 for one on each core", lambda n: n >= 1 or n == -1)]
Seed = Annotated[int, Expected(f"a whole number from 0 to {2**32 - 1}", lambda seed: 0 <= seed < 2**32)]

_PLAIN: dict[Any, Expected] = {
    None: Expected("None", lambda value: value is None),
    type(None): Expected("None", lambda value: value is None),
    bool: Expected("True or False", lambda value: isinstance(value, (bool, np.bool_))),
    int: Expected("a whole number", lambda value: isinstance(value, Integral) and not isinstance(value, bool)),
    float: Expected("a number", lambda value: isinstance(value, Real) and not isinstance(value, bool)),
    str: Expected("a string", lambda value: isinstance(value, str)),
    bytes: Expected("bytes", lambda value: isinstance(value, (bytes, bytearray, memoryview))),
    np.ndarray: Expected("a NumPy array", lambda value: isinstance(value, np.ndarray)),
    os.PathLike: Expected("a path", lambda value: isinstance(value, os.PathLike)),
    Callable: Expected("a function", callable),
}
_SHORT = reprlib.Repr(maxlist=4, maxtuple=4, maxdict=3, maxstring=60, maxother=60)


def checked[Target: Callable[..., Any]](target: Target) -> Target:
    """Check each call of a function, or of a class and its public methods. Annotations are read at the first call."""
    if isinstance(target, type):
        for name, member in list(vars(target).items()):
            if inspect.isfunction(member) and (name == "__init__" or not name.startswith("_")):
                setattr(target, name, checked(member))
        return target

    @wraps(target)
    def call(*positional: Any, **named: Any) -> Any:
        check_arguments(target, *positional, **named)
        return target(*positional, **named)

    return call  # type: ignore[return-value]


def unchecked[**Arguments, Made](kind: Callable[Arguments, Made]) -> Callable[Arguments, Made]:
    """A `checked` class's constructor, for a loop whose values have the right types already."""
    cls: Any = kind

    def make(*positional: Arguments.args, **named: Arguments.kwargs) -> Made:
        made = cls.__new__(cls)
        cls.__init__.__wrapped__(made, *positional, **named)
        return made

    return make


def check_arguments(function: Callable[..., Any], /, *positional: Any, **named: Any) -> None:
    """Raise `ArgumentError` unless the function takes these arguments. Python itself names a missing one."""
    places, expected = _parameters(function)
    if len(positional) > len(places):
        by_name = f" Give the others by name: {_names(expected.keys() - places)}." * (len(expected) > len(places))
        raise ArgumentError(f"{_title(function)} takes only {_names(places) or 'nothing'} by position.{by_name}")
    for name, value in (*zip(places, positional, strict=False), *named.items()):
        if name not in expected:
            guess = "".join(f" Did you mean {each}?" for each in get_close_matches(name, expected, 1))
            raise ArgumentError(f"{_title(function)} has no argument {name}.{guess} It takes: {_names(expected)}.")
        if not expected[name].test(value):
            raise ArgumentError(f"{_title(function)}: {name} must be {expected[name].words}, not {_shown(value)}.")


@contextmanager
def about(argument: str) -> Iterator[None]:
    """Name the argument in an error that only its use can bring out, such as a missing file."""
    try:
        yield
    except InputError as error:
        error.argument = error.argument or argument
        raise


@cache
def _parameters(function: Callable[..., Any]) -> tuple[list[str], dict[str, Expected]]:
    parameters = inspect.signature(function, annotation_format=Format.FORWARDREF).parameters.values()
    places = [each.name for each in parameters if each.kind is not each.KEYWORD_ONLY]
    return places, {each.name: _expected(each.annotation) for each in parameters}


def _expected(hint: Any) -> Expected:
    origin, parts = get_origin(hint) or hint, get_args(hint)
    if isinstance(hint, TypeAliasType):
        return _expected(hint.__value__)
    if origin is Annotated:
        base, own = _expected(parts[0]), parts[-1]
        return own if own.converted else Expected(own.words, lambda value: base.test(value) and own.test(value))
    if origin is Union:
        options = list(map(_expected, parts))
        passes = reduce(lambda one, other: lambda value: one(value) or other(value), (each.test for each in options))
        return Expected(_either(each.words for each in options), passes)
    if origin is Literal:
        return Expected(_either(map(repr, parts)), lambda value: isinstance(value, (str, Real)) and value in parts)
    if origin in _PLAIN:
        return _PLAIN[origin]
    if origin in (Any, inspect.Parameter.empty) or not isinstance(origin, type):
        # A name that is imported for type checkers alone is left to the function.
        return Expected("anything")
    return _instance_of(origin, parts)


def _instance_of(kind: type, parts: tuple[Any, ...]) -> Expected:
    if is_protocol(kind):
        members = sorted(get_protocol_members(kind))
        return Expected(
            f"an object with {' and '.join(members)}",
            lambda value: not isinstance(value, type) and all(hasattr(value, name) for name in members),
        )
    if kind in (Mapping, dict):
        key = _expected(parts[0])
        words = f"a dict in which each key is {key.words}"
        return Expected(words, lambda value: isinstance(value, Mapping) and all(map(key.test, value)))
    if kind in (Sequence, list):
        item = _expected(parts[0])
        words = f"a list in which each item is {item.words}"
        return Expected(words, lambda value: _is_several(value, Sequence) and all(map(item.test, value)))
    if kind is Iterable:
        # Looking at the items would use up a generator.
        return Expected("a list or another iterable", lambda value: _is_several(value, Iterable))
    return Expected(f"{'an' if kind.__name__[0] in 'AEIOU' else 'a'} {kind.__name__}", lambda v: isinstance(v, kind))


def _is_several(value: Any, kind: type) -> bool:
    if isinstance(value, np.ndarray):
        return value.ndim > 0
    return isinstance(value, kind) and not isinstance(value, str | bytes | Mapping)


def _either(options: Iterable[str]) -> str:
    *others, last = dict.fromkeys(options)
    return f"{', '.join(others)} or {last}" if others else last


def _names(names: Iterable[str]) -> str:
    listed = sorted(names) if isinstance(names, set) else names
    return ", ".join(name for name in listed if name != "self")


def _title(function: Callable[..., Any]) -> str:
    return f"{function.__qualname__.removesuffix('.__init__')}()"


def _shown(value: Any) -> str:
    return f"an array of shape {value.shape}" if isinstance(value, np.ndarray) else " ".join(_SHORT.repr(value).split())
