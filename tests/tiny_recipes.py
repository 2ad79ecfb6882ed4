"""Settings under which every recipe with a network trains in a second or two, with nothing downloaded."""

import json
import tomllib
from pathlib import Path

import timm
import torch
from safetensors.torch import save_file

import facepad

RECIPES = Path(facepad.__file__).parent / "recipes"
NETWORK_RECIPES = {
    file.stem: table
    for file in sorted(RECIPES.glob("*.toml"))
    if "network" in (table := tomllib.loads(file.read_text()))
}
_WITHOUT_BACKBONE = {
    "auxiliary": {"crop.size": 16, "network.width": 2},
    "deep-tree": {"crop.size": 16, "network.width": 2, "network.routing_starts": 1},
    "mc-resnetpad": {"crop.size": 48, "network.width": 2},
}


def tiny_weights(backbone, folder):
    """A file of seeded random weights for a timm model, as a user might name one."""
    path = Path(folder) / f"{backbone}.safetensors"
    if not path.exists():
        with torch.random.fork_rng(), torch.no_grad():
            torch.manual_seed(0)
            model = timm.create_model(backbone)
            # Fresh batch-norm scales and statistics would silence some layers and let the signal fade in others.
            for layer in model.modules():
                if isinstance(layer, torch.nn.BatchNorm2d):
                    layer.weight.fill_(1)
                    layer.momentum = 1
            model(torch.randn(4, 3, 160, 160))
        save_file(model.state_dict(), path)
    return path


def tiny_changes(recipe_name, folder):
    """Dotted keys and their values."""
    if recipe_name not in NETWORK_RECIPES:
        return {"branches.generated": 50} if recipe_name == "branches" else {}
    recipe = NETWORK_RECIPES[recipe_name]
    network = recipe["network"]["name"]
    changes = {"training.epochs": 2, "training.steps_per_epoch": 2, "training.batch_size": 8}
    if recipe.get("head", {}).get("name") == "gmm":
        changes["head.components"] = 2
    if network in _WITHOUT_BACKBONE:
        return changes | _WITHOUT_BACKBONE[network]
    if "tuning_steps" in recipe.get("training", {}):
        changes["training.tuning_steps"] = 2
    backbone = "test_efficientnet" if network == "two-view" else "test_resnet"
    if network != "frozen" and recipe["network"]["backbone"].startswith("vit"):
        backbone = "test_vit"
    weights = str(tiny_weights(backbone, folder))
    return changes | {"crop.size": 32, "network.backbone": backbone, "network.weights": weights}


def tiny_settings(recipe_name, folder):
    """The values for `--set`. Backbones are written to `folder`."""
    return [
        f"{key}={json.dumps(value, ensure_ascii=False)}" for key, value in tiny_changes(recipe_name, folder).items()
    ]
