"""The errors that facepad raises on purpose. Each message names the cause and, where there is one, the remedy."""


class FacepadError(Exception):
    """A fault that the user can mend. The CLI prints it without a traceback and exits with status 2."""


class InputError(FacepadError, ValueError):
    """A picture, video, table, recipe or model file that cannot be used."""


class LimitError(InputError):
    """An input past a stated limit on bytes, pixels, frames or duration."""


class MissingExtraError(FacepadError, ImportError):
    """An optional part of facepad is not installed."""
