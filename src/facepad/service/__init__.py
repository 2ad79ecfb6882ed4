"""The HTTP service and its web page."""

from facepad.installation import require_extra

require_extra("serve", "The service")

from facepad.service.app import create_app
from facepad.service.options import KEY_VARIABLE, Options
from facepad.service.server import run

__all__ = ["KEY_VARIABLE", "Options", "create_app", "run"]
