"""With no extra, each command works or says what to install. `.ci/floors` runs this in a real base install too."""

import inspect
import json
import shutil
import subprocess
import sys
from pathlib import Path
from pkgutil import iter_modules

import av
import numpy as np
import onnx.parser
import pillow_heif
import pytest
from PIL import Image

import facepad
from facepad.cli import COMMANDS, DATA_COMMANDS

TESTS, PACKAGE = Path(__file__).parent, Path(facepad.__file__).parent
PACKAGES = ["facepad", *(f"facepad.{each.name}" for each in iter_modules([PACKAGE]) if each.ispkg)]
EXTRA_OF_PACKAGE = {"facepad.networks": "train", "facepad.report": "tools", "facepad.service": "serve"}

# In order, each with the extra that it needs.
WALK = {
    "facepad --help": None,
    "facepad data simulate -o captures --scenes --subjects 4 --captures 3": None,
    "facepad data merge captures/manifest.csv -o merged.csv": None,
    "facepad data inspect captures/manifest.csv": None,
    "facepad data import nuaa nuaa -o nuaa.csv": None,
    "facepad check visitor.jpg visitor.heic --annotate drawn": None,
    "facepad check clip.mp4 --model 2/branches.onnx --at threshold=1e-9 --annotate drawn": None,
    "facepad check --camera clip.mp4 --model 2/branches.onnx --at threshold=1e-9": None,
    "facepad check 1/color.jpg --model 1/lbp-svm.onnx --at threshold=-99": None,
    "facepad check visitor.jpg --model 1/lbp-hog-linear-svm.onnx": "tools",
    "facepad check visitor.h5": "tools",
    "facepad explain visitor.jpg": None,
    "facepad record takes --camera clip.mp4 --take bona_fide --count 2 --pause 0 --no-prompt": None,
    "facepad adapt captures/manifest.csv --model 2/branches.onnx --trust-labels --max-increase 1 -o a.onnx": None,
    "facepad calibrate 2/branches.onnx captures/manifest.csv --at eer -o calibrated.onnx": None,
    "facepad info": None,
    "facepad export -o exported.onnx": None,
    "facepad export 1/branches-and-maps.onnx --int8 --data captures/manifest.csv --max-increase 1 -o i.onnx": None,
    "facepad metrics scores.csv": None,
    "facepad metrics scores.csv -o refused": "tools",
    "facepad evaluate bundled captures/manifest.csv -o refused": "tools",
    "facepad recipes": None,
    "facepad train captures/manifest.csv -o refused.onnx": "tools",
    "facepad train captures/manifest.csv --recipe lbp-svm -o refused.onnx": "tools",
    "facepad train captures/manifest.csv --recipe fast -o refused.onnx": "train",
    "facepad experiment lbp-svm.toml captures/manifest.csv -o refused": "tools",
    "facepad experiment fast.toml captures/manifest.csv -o refused": "train",
    "facepad experiment lbp-svm.toml captures/manifest.csv --cluster tcp://127.0.0.1:1 -o refused": "cluster",
    "facepad demo -o refused": "tools",
    "facepad serve": "serve",
    "facepad cache": None,
    "help(facepad)": None,
    "facepad.Network": "train",
    "facepad.recipe_names(); facepad.read_samples('merged.csv')": None,
    "assert all(facepad.check_many(facepad.load(), ['visitor.jpg']))": None,
    "facepad.explain('bundled', 'visitor.jpg').save('explained.png')": None,
    "facepad.adapt('2/branches.onnx', 'merged.csv', trust_labels=True, max_increase=1)": None,
    "facepad.export(facepad.calibrate('2/branches.onnx', 'merged.csv'), 'own.onnx')": None,
    "facepad.wrap_onnx('peer.onnx', color='rgb', pixel_max=1, gives='logits', bona_fide=1)": None,
    "print(facepad.evaluate('2/branches.onnx', 'merged.csv'))": None,
    "facepad.evaluate_scores('scores.csv').figures": "tools",
    "facepad.evaluate_scores('scores.csv').save('refused')": "tools",
    "facepad.train('merged.csv')": "tools",
    "facepad.train('merged.csv', network='my_package:MyNet')": "train",
    "facepad.experiment('lbp-svm.toml', 'merged.csv', 'refused')": "tools",
    "facepad.load('1/haralick-gmm.onnx')": "tools",
    "facepad.load('1/multiscale-lbp-linear-svm.onnx')": "tools",
    "from facepad.descriptors import describe; describe('lbp-hog', None)": "tools",
    "from facepad.heads import fit_head; fit_head(None, None, None, 0)": "tools",
    **{f"from {package} import *": EXTRA_OF_PACKAGE.get(package) for package in PACKAGES},
}


def furnish(folder):
    for number in "12":
        shutil.copytree(TESTS / f"runtime/format-{number}", folder / number)
    portrait = Image.open(shutil.copy(PACKAGE / "examples/astronaut.jpg", folder / "visitor.jpg"))
    pillow_heif.from_pillow(portrait).save(folder / "visitor.heic", quality=95, enc_params={"preset": "ultrafast"})
    with av.open(folder / "clip.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=10, width=portrait.width, height=portrait.height, bit_rate=4_000_000)
        for shift in range(12):
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.roll(portrait, shift, axis=1), "rgb24")))
        video.mux(stream.encode())
    peer = "peer (float[1,3,32,32] x) => (float[1,3] y) { y = ReduceMean<axes=[2,3], keepdims=0>(x) }"
    onnx.save(onnx.parser.parse_model(f'<ir_version: 8, opset_import: ["": 17]> {peer}'), folder / "peer.onnx")
    (folder / "visitor.h5").write_bytes(b"\x89HDF\r\n\x1a\n")
    (folder / "scores.csv").write_text("label,attack_type,score\n" + "bona_fide,,0.9\nattack,print,0.2\n" * 5)
    for name in ("ClientRaw/0001/0001_00_00_01_0.jpg", "ImposterRaw/0001/0001_00_00_01_0.jpg"):
        (folder / "nuaa" / name).parent.mkdir(parents=True)
        portrait.save(folder / "nuaa" / name)
    for recipe in ("lbp-svm", "fast"):
        (folder / f"{recipe}.toml").write_text(f'recipes = ["{recipe}"]\nprotocols = ["grandtest"]\n')


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    furnish(folder := tmp_path_factory.mktemp("base"))
    return folder


@pytest.fixture(scope="module")
def outcomes(folder):
    subprocess.run([sys.executable, "-P", TESTS / "without_extras.py", *WALK], cwd=folder, check=True)
    return json.loads((folder / "outcomes.json").read_text())


@pytest.mark.parametrize("command", [*COMMANDS, *(f"data {name}" for name in DATA_COMMANDS)])
def test_the_walk_leaves_out_no_command(command):
    assert any(f"{line} ".startswith(f"facepad {command} ") for line in WALK)


def test_the_walk_leaves_out_no_public_function():
    functions = [name for name in facepad.__all__ if inspect.isfunction(getattr(facepad, name))]
    assert "load" in functions
    assert [name for name in functions if f"facepad.{name}(" not in " ".join(WALK)] == []


@pytest.mark.parametrize("line", [line for line, extra in WALK.items() if not extra])
def test_it_works_with_no_extra(outcomes, line):
    assert outcomes[line]["status"] == 0, outcomes[line]["printed"]


@pytest.mark.parametrize("line", [line for line, extra in WALK.items() if extra])
def test_it_gives_the_command_that_installs_its_extra_before_any_work(outcomes, folder, line):
    outcome = outcomes[line]
    assert outcome["status"] == 2, outcome["printed"]
    assert " -m pip install " in outcome["printed"] and f"[{WALK[line]}]" in outcome["printed"]
    assert not outcome["ran_a_network"] and not any(folder.glob("refused*"))
