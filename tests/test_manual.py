"""The manual, followed as typed. Only sizes differ: networks and simulations are tiny, and the camera is a stand-in."""

import re
import shlex
import shutil
import socket
from pathlib import Path
from urllib.parse import unquote

import pytest
import timm
from readers_folder import furnish
from safetensors.torch import load_file
from tiny_recipes import tiny_changes, tiny_weights
from toys import live, swaying

from facepad import media
from facepad.data import simulation
from facepad.training import Recipe

ROOT = Path(__file__).parents[1]
PAGES = {
    file.relative_to(ROOT).as_posix(): file.read_text("utf-8")
    for file in sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])
}
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
SAVED = re.compile(r"Save this as `(.+?)`:\s+```\w*\n(.*?)```", re.DOTALL)

# Of a `facepad` line among these, only the options are checked.
CANNOT_RUN = {
    "installs": r"^python3 -m venv |^pip install ",
    "servers and their clients": r"^facepad serve|^curl |^export FACEPAD_API_KEY|ws://127",
    "clusters and many processes": r"\bdask (scheduler|worker)|^torchrun | --cluster | --jobs ",
    "weights from their publishers": r"LightCNN_29Layers|network\.weights=FILE",
    "a person at a camera": r"^facepad record (?!.*\.mp4)",
    "benchmarks and long scripts": r"^python (benchmarks|scripts)/",
}


def examples(page):
    """Each shell line and each Python block, with its language."""
    for language, text in BLOCK.findall(PAGES[page]):
        if language == "python":
            yield language, text
        elif language in ("sh", "bash", "shell", "console"):
            yield from (("sh", line) for line in text.replace("\\\n", " ").splitlines() if line.partition("#")[0])


def cannot_run(text):
    return any(re.search(pattern, text) for pattern in CANNOT_RUN.values())


@pytest.fixture(scope="module")
def furnished(tmp_path_factory):
    folder, hub = tmp_path_factory.mktemp("reader"), tmp_path_factory.mktemp("hub")
    weights = {backbone: tiny_weights(backbone, hub) for backbone in ("test_resnet", "test_efficientnet")}
    furnish(folder, weights["test_resnet"])
    for name, content in SAVED.findall("\n".join(PAGES.values())):
        (folder / name).write_text(content, "utf-8")
    return folder, hub, weights


@pytest.fixture
def reader(furnished, tmp_path, monkeypatch):
    folder, hub, weights = furnished
    monkeypatch.chdir(shutil.copytree(folder, tmp_path / "reader"))
    create_model, parse, simulate = timm.create_model, Recipe.parse, simulation.simulate

    def tiny_model(name, pretrained=False, **options):
        # Recipes name a MobileNet's layers, which an EfficientNet shares.
        backbone = "test_efficientnet" if name.startswith("mobilenet") else "test_resnet"
        model = create_model(backbone, **options)
        model.load_state_dict(load_file(weights[backbone]), strict=False)
        return model

    def tiny_recipe(table, origin):
        table = parse(table, origin).model_dump()
        changes = {"crop.size": 32, "pooling.max_frames": 3} | tiny_changes(table["name"], hub)
        if table["branches"]:
            changes = {"pooling.max_frames": 3, "branches.generated": 50}
        for key, value in changes.items():
            section, setting = key.split(".")
            if setting not in ("backbone", "weights"):
                table[section][setting] = value
        return parse(table, origin)

    def few_people(folder, *, subjects, captures, **options):
        return simulate(folder, subjects=min(subjects, 6), captures=min(captures, 3), **options)

    def no_network(*arguments):
        pytest.fail("An example opened a connection.")

    monkeypatch.setattr(timm, "create_model", tiny_model)
    monkeypatch.setattr(Recipe, "parse", tiny_recipe)
    monkeypatch.setattr(simulation, "simulate", few_people)
    frames = [media.Frame({"color": picture}, n, n / 4) for n, picture in enumerate(swaying(*[live()] * 5))]
    monkeypatch.setattr(media, "live_frames", lambda *arguments, **options: iter(frames))
    monkeypatch.setattr(socket.socket, "connect", no_network)


@pytest.mark.parametrize("page", [page for page in PAGES if any(examples(page))])
def test_a_pages_examples_run_in_order(page, reader, run):
    names = {"__name__": "__main__"}
    for language, text in examples(page):
        if language == "python":
            code = compile(text, page, "exec")
            if not cannot_run(text):
                exec(code, names)
        elif text.startswith("facepad "):
            _, *arguments = shlex.split(text.replace(" /data/", " data/"), comments=True)
            status, output, errors = run(*arguments, *(["--help"] if cannot_run(text) else []))
            # `check` exits with 1 for an attack.
            assert status in ((0, 1) if arguments[0] == "check" else (0,)), f"{text}\n{output}{errors}"
        else:
            assert cannot_run(text), f"Neither a facepad command nor in CANNOT_RUN: {text}"


@pytest.mark.parametrize("excuse", CANNOT_RUN)
def test_no_excuse_outlives_its_examples(excuse):
    assert any(re.search(CANNOT_RUN[excuse], text) for page in PAGES for _, text in examples(page))


def test_relative_links_lead_to_a_file_and_its_heading():
    broken = []
    for page, text in PAGES.items():
        for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", BLOCK.sub("", text)):
            name, _, anchor = unquote(link).partition("#")
            target = (ROOT / page).parent / name if name else ROOT / page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page}: {link}")
    assert not broken, "\n".join(broken)


def anchors(file):
    headings = re.findall(r"^#+ (.+)", BLOCK.sub("", file.read_text("utf-8")), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}
