"""The errors that facepad raises on purpose. Each message names the cause and, where there is one, the remedy."""


class FacepadError(Exception):
    """A fault that the user can mend. The CLI prints it without a traceback and exits with status 2."""


class InputError(FacepadError, ValueError):
    """A picture, video, table, recipe or model file that cannot be used."""

    argument: str | None = None
    """The argument of a public call that brought it, where the message does not say."""

    def __str__(self) -> str:
        return f"Argument {self.argument}: {self.args[0]}" if self.argument else super().__str__()


class ArgumentError(InputError, TypeError):
    """An argument that a public call does not take, by its name, type or value."""


class LimitError(InputError):
    """An input past a stated limit on bytes, pixels, frames or duration."""


class MissingExtraError(FacepadError, ImportError):
    """An optional part of facepad is not installed."""
