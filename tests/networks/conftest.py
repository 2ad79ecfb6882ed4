import pytest
import torch
from tiny_recipes import tiny_weights


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture(scope="session")
def weights_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("weights")


@pytest.fixture(scope="session")
def tiny(weights_folder):
    """The settings of a tiny pretrained backbone."""
    return {"backbone": "test_resnet", "weights": str(tiny_weights("test_resnet", weights_folder))}
