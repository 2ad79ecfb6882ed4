"""Runs commands and Python statements as the base install would, and writes how each ended.

Everything that pyproject.toml's base dependencies do not bring is hidden, so it needs a process of its own.
"""

import io
import json
import shlex
import sys
import tomllib
import traceback
from contextlib import redirect_stderr, redirect_stdout
from importlib.metadata import packages_distributions, requires
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

PROJECT = tomllib.loads((Path(__file__).parents[1] / "pyproject.toml").read_text("utf-8"))["project"]


def brought_by(requirements):
    for requirement in map(Requirement, requirements or ()):
        if not requirement.marker or requirement.marker.evaluate({"extra": ""}):
            yield canonicalize_name(requirement.name)
            yield from brought_by(requires(requirement.name))


def hide_other_packages():
    base = {"facepad", *brought_by(PROJECT["dependencies"])}
    for module, distributions in packages_distributions().items():
        if base.isdisjoint(map(canonicalize_name, distributions)):
            sys.modules.setdefault(module, None)


def outcome_of(line):
    from onnxruntime import InferenceSession

    from facepad.cli import main
    from facepad.errors import FacepadError

    runs, run, printed = [], InferenceSession.run, io.StringIO()
    InferenceSession.run = lambda *arguments: runs.append(1) or run(*arguments)
    status = 0
    try:
        with redirect_stdout(printed), redirect_stderr(printed):
            main(shlex.split(line)[1:]) if line.startswith("facepad ") else exec(f"import facepad; {line}", {})
    except SystemExit as stop:
        status = stop.code
    except FacepadError as error:
        status = 2
        printed.write(str(error))
    except Exception:
        status = "traceback"
        printed.write(traceback.format_exc())
    InferenceSession.run = run
    return {"status": status, "printed": printed.getvalue(), "ran_a_network": bool(runs)}


if __name__ == "__main__":
    hide_other_packages()
    Path("outcomes.json").write_text(json.dumps({line: outcome_of(line) for line in sys.argv[1:]}))
