"""The user's own network, loss and augmentation."""

import gc
import random
import sys
import weakref
from copy import deepcopy
from dataclasses import replace

import numpy as np
import pytest
import torch
from tiny_recipes import tiny_changes
from torch import nn
from torch.nn import functional
from toys import jpeg, live, screen, write_captures

import facepad
from facepad import FacepadError, InputError
from facepad.data import read_samples, split_samples
from facepad.evaluation import fingerprints
from facepad.networks import Network
from facepad.runtime import with_card
from facepad.training import load_recipe, pipeline, train
from facepad.training.own_augmentation import OwnAugmentation
from facepad.training.recipe import OWN_NETWORK

QUICK = {"crop.size": 16, "training.epochs": 2, "training.steps_per_epoch": 15, "training.learning_rate": 0.05}
RECIPE = load_recipe(OWN_NETWORK, QUICK | {"training.mixed_precision": False})
LIVE, SCREEN = jpeg(live()), jpeg(screen())


class Tint(nn.Module):
    """Written as in a tutorial: `view` fails on a channels-last tensor, and `squeeze` drops a batch of one."""

    def __init__(self, width=4):
        super().__init__()
        self.features = nn.Sequential(nn.Conv2d(3, width, 4, 4), nn.BatchNorm2d(width), nn.AdaptiveAvgPool2d(2))
        self.last = nn.LazyLinear(1)

    def forward(self, pictures):
        features = self.features(pictures)
        return self.last(features.view(features.size(0), -1)).squeeze()


class Gives(nn.Module):
    def __init__(self, function):
        super().__init__()
        self.linear, self.function = nn.Linear(3, 1), function
        nn.init.ones_(self.linear.weight)

    def forward(self, pictures):
        return self.function(self.linear(pictures.mean((2, 3))), pictures)


class Whole(Network):
    map_names = ("blue",)
    licences = ("Mine, under MIT.",)

    def __init__(self, task, gain=1.0):
        super().__init__()
        self.linear, self.gain = nn.Linear(len(task.planes), 1), gain

    def forward(self, crops):
        means = crops.mean((1, 3, 4))
        return {"logit": self.gain * self.linear(means - 0.5)[:, 0], "embedding": means, "map": crops[:, :1, 2]}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def test_a_plain_module_is_trained_in_place_and_deployed_as_it_is(tinted):
    module = Tint()
    model = train(RECIPE, tinted, network=module)
    assert model.network is module
    assert model.check(LIVE) and model.check(SCREEN).verdict == "attack"
    crops = np.random.default_rng(0).integers(256, size=(3, 1, 16, 16, 3), dtype=np.uint8)
    logits = module(torch.from_numpy(crops[:, 0]).permute(0, 3, 1, 2).contiguous() / 255)
    np.testing.assert_allclose(model.infer(crops, ["score"])["score"], logits.sigmoid().detach(), atol=1e-4)
    assert model.card.recipe["network"] == {"name": "Tint"}


def test_a_plain_module_judges_each_view_and_may_give_an_embedding(tinted):
    module = Gives(lambda logit, pictures: {"logit": logit, "embedding": pictures.mean((2, 3))})
    model = train(RECIPE.changed({"crop.views": [{"scale": 1}, {"scale": 2}]}), tinted, network=module)
    crops = np.zeros((1, 2, 16, 16, 3), np.uint8)
    crops[0, 1] = 255
    outputs = model.infer(crops, ["score", "embedding"])
    assert outputs["embedding"].tolist() == [[0.5] * 3]
    assert outputs["score"][0] == pytest.approx(module.linear(torch.full((3,), 0.5)).sigmoid().item(), abs=1e-5)


def test_pytorchs_own_transformer_layers_are_exported(tinted):
    attention = nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)
    module = nn.Sequential(nn.Conv2d(3, 5, 8, 8), nn.Flatten(2), attention, nn.Flatten(), nn.Linear(20, 1))
    model = train(RECIPE.changed({"training.learning_rate": 0.01}), tinted, network=module)
    assert model.check(LIVE).score > model.check(SCREEN).score


def test_a_network_class_gets_the_task_and_its_settings_and_fills_the_card(tinted):
    model = train(RECIPE.changed({"network": {"name": Whole, "gain": 9}}), tinted)
    assert model.network.gain == 9 and model.check(LIVE) and not model.check(SCREEN)
    assert [each.name for each in model.card.maps] == ["blue"] and "Mine, under MIT." in model.card.licences


def test_the_loss_decides_what_is_learnt(tinted):
    def upside_down(logit, bona_fide):
        return functional.binary_cross_entropy_with_logits(logit, 1 - bona_fide, reduction="none")

    model = train(RECIPE, tinted, network=Tint, loss=upside_down)
    assert model.check(LIVE).score < 0.5 < model.check(SCREEN).score


@pytest.mark.parametrize("name", ["fast", "mixnet-fast"])
def test_a_loss_on_a_shipped_network_gets_the_outputs_it_names_and_its_own_weights_learn(name, tinted, weights_folder):
    class Centred(nn.Module):
        def __init__(self):
            super().__init__()
            self.centre = nn.Parameter(torch.tensor(9.0))

        def forward(self, logit, bona_fide, embedding, family):
            assert embedding.ndim == 2 and torch.equal(family < 0, bona_fide == 1)
            return (logit - bona_fide).square().mean() + (embedding - self.centre).square().mean()

    train(load_recipe(name, tiny_changes(name, weights_folder)), tinted, loss=(loss := Centred()))
    assert loss.centre < 9


def test_the_augmentation_changes_training_pictures_and_not_dev(tinted):
    model = train(RECIPE, tinted, network=Whole, augment=lambda picture: picture.flip(0))
    assert model.history[-1].train_loss < model.history[0].train_loss
    assert model.history[-1].dev_eer > 0.5


def test_an_augmentation_repeats_and_treats_views_alike_whichever_generator_it_uses():
    def noisy(picture):
        return picture + (torch.rand(1) + random.random() + np.random.rand()) / 4  # noqa: NPY002

    augment, crops = OwnAugmentation(RECIPE.changed({"training.augment": noisy})), np.zeros((2, 4, 4, 3), np.uint8)
    before = random.getstate(), torch.get_rng_state().tolist()
    first, again, other = (augment(crops, np.random.default_rng(seed)) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and np.array_equal(*first) and not np.array_equal(first, other)
    assert before == (random.getstate(), torch.get_rng_state().tolist())


class GivesATensor(Network):
    def forward(self, crops):
        return crops.mean((1, 2, 3, 4))


class Unnamed(Whole):
    map_names = ()


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"network": "no_such_package:Net"}, "no module named 'no_such_package'"),
        ({"network": "torch.nn:NoSuchNet"}, "has no attribute 'NoSuchNet'"),
        ({"network": "torch:__version__"}, "must name a class or a function"),
        ({"network": "alexnet"}, "Choose one of.*my_package:MyNet"),
        ({"network": nn.Linear}, "Linear cannot be built.*in_features"),
        ({"network": lambda: 3}, "must be a torch.nn.Module"),
        ({"network": nn.Conv2d(1, 1, 16)}, "fails on 16-pixel crops with the planes red, green, blue.*channels"),
        ({"network": Gives(lambda logit, _: logit.expand(-1, 2))}, r"shape \[6, 2\].*one logit for each picture"),
        ({"network": Gives(lambda logit, _: (logit, logit))}, "not this tuple"),
        ({"network": Gives(lambda logit, _: logit.sigmoid())}, "ends in a sigmoid"),
        ({"network": Gives(lambda logit, _: logit / 0)}, "not a finite number"),
        ({"network": Gives(lambda logit, _: logit.sizes)}, r"AttributeError.*\(test_own_network.py, line \d+\)"),
        ({"network": Gives(lambda logit, _: logit - logit.mean())}, "depends on the others in its batch"),
        ({"network": Gives(lambda logit, _: logit.view(len(logit), 1))}, r"not len\(x\)"),
        ({"network": Gives(lambda logit, _: logit + torch.randn_like(logit))}, "no random numbers"),
        ({"network": Gives(lambda logit, x: logit * torch.fft.fft2(x).abs().mean())}, "cannot be exported.*fft"),
        ({"network": GivesATensor}, "must give a dict"),
        ({"network": Unnamed}, "a map for each of its map_names"),
        ({"loss": "focal"}, "loss: .*my_package:my_loss"),
        ({"loss": lambda logit: logit}, "positional argument"),
        ({"loss": nn.BCELoss(), "network": Gives(lambda logit, _: logit + 9)}, "loss fails on the network's logits"),
        ({"loss": lambda logit, bona_fide: 1.0}, "must give a tensor"),
        ({"loss": lambda logit, bona_fide: logit[:, None] - bona_fide}, r"shape \[6, 6\]"),
        ({"loss": lambda logit, bona_fide: (logit - 99).log()}, "nan before training"),
        ({"loss": lambda logit, bona_fide: (logit > 0).float()}, "no gradient"),
        ({"loss": lambda logit, bona_fide, depth: logit}, "needs 'depth'.*offers only: logit, family"),
        ({"augment": "blur"}, "training.augment: .*choose one of"),
        ({"augment": lambda picture: picture[:, 1:]}, r"\[3, 16, 16\], not \[3, 15, 16\]"),
        ({"augment": lambda picture: (picture - 0.5) / 0.5}, "Normalise inside the network"),
        ({"callback": lambda: None}, "callback must be a function of one argument"),
    ],
)
def test_a_fault_is_named_before_any_face_is_cropped(own, message, tinted, monkeypatch):
    monkeypatch.setattr(pipeline, "prepare", lambda *arguments: pytest.fail("It began to crop."))
    with pytest.raises(FacepadError, match=message):
        train(RECIPE, tinted, **{"network": Tint} | own)


@pytest.mark.parametrize("argument", ["network", "loss", "augment", "callback"])
def test_a_recipe_without_a_network_refuses_what_it_would_ignore(argument, tinted):
    with pytest.raises(InputError, match=argument):
        train(load_recipe("lbp-svm"), tinted, **{argument: print})


def test_trying_a_module_out_leaves_it_as_it_was(tinted, monkeypatch):
    module = nn.Sequential(nn.BatchNorm2d(3), nn.Conv2d(3, 1, 16))
    before = deepcopy(module.state_dict())
    monkeypatch.setattr(pipeline, "prepare", lambda *arguments: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        train(RECIPE, tinted, network=module)
    torch.testing.assert_close(module.state_dict(), before, rtol=0, atol=0)


def test_opening_a_model_imports_nothing_that_its_card_names(tinted, tmp_path, monkeypatch, run):
    (tmp_path / "named_on_a_card.py").write_text("open('imported', 'w').close()\nNet = loss = print\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    model, name = train(RECIPE, tinted, network=Whole), "named_on_a_card:Net"
    recipe = model.card.recipe | {"network": {"name": name}, "loss": {"name": name}, "training": {"augment": name}}
    (tmp_path / "m.onnx").write_bytes(with_card(model.content, model.card.but(recipe=recipe, recipe_name=name)))
    assert facepad.load("m.onnx").check(LIVE)
    data = write_captures(tmp_path / "data", subjects=2, first=9)
    for command in (["info", "m.onnx"], ["evaluate", "m.onnx", data, "-o", "report"]):
        assert run(*command)[0] == 0
    assert not (tmp_path / "imported").exists() and "named_on_a_card" not in sys.modules


def test_the_callback_hears_each_epoch_and_may_stop_the_training(tinted):
    heard = []

    def watch(epoch):
        heard.append(epoch)
        if epoch.number == 3:
            raise StopIteration

    model = train(
        RECIPE.changed({"training.epochs": 9, "training.schedule": "constant"}), tinted, network=Tint, callback=watch
    )
    assert list(model.history) == heard and [epoch.number for epoch in heard] == [1, 2, 3]
    best = min(heard, key=lambda epoch: epoch.dev_loss)
    assert f"Kept epoch {best.number} of 3." in model.card.notes
    assert best.scalars == {
        "train_loss": best.train_loss,
        "dev_loss": best.dev_loss,
        "dev_eer": 0,
        "learning_rate": 0.05,
    }


def test_a_resumed_training_has_its_whole_history_but_an_object_is_never_resumed(tinted, weights_folder):
    def crash(epoch):
        raise KeyboardInterrupt

    def heard(**own):
        with pytest.raises(KeyboardInterrupt):
            train(recipe, tinted, callback=crash, **own)
        numbers = []
        model = train(recipe, tinted, callback=lambda epoch: numbers.append(epoch.number), **own)
        assert [epoch.number for epoch in model.history] == [1, 2]
        return numbers

    recipe = load_recipe("resnet50", tiny_changes("resnet50", weights_folder))
    assert heard() == [2]
    assert heard(loss=lambda logit, bona_fide: (logit - bona_fide) ** 2) == [1, 2]


def test_training_further_starts_from_the_weights_and_remembers_the_earlier_data(tinted, tmp_path):
    slow = RECIPE.changed({"training.learning_rate": 0.01})
    first = train(slow, tinted, network=Whole)
    new = split_samples(read_samples(write_captures(tmp_path, subjects=4, first=20)))
    learnt = [sample for sample in tinted.train if sample.subject == tinted.train[0].subject]
    second = train(slow, replace(new, dev=new.dev + learnt), network=first.network)
    assert [epoch.number for epoch in second.history] == [1, 2, 3, 4]
    assert second.history[2].dev_loss < first.history[1].dev_loss < first.history[0].dev_loss
    known = fingerprints._each(second.card.training_data.fingerprints)
    assert len(known) == len(tinted.train) + len(new.train)
    assert len(fingerprints._each(second.card.calibration.fingerprints)) == len(tinted.dev) + len(new.dev)
    with pytest.raises(InputError, match="has learnt from before"):
        train(slow, replace(new, dev=learnt), network=first.network)


@pytest.mark.parametrize("name", ["mixnet-fast", "mccnn-bce", "independent-branches"])
def test_a_shipped_network_is_trained_further_and_freed_afterwards(name, tinted, weights_folder):
    recipe = load_recipe(name, tiny_changes(name, weights_folder))
    first = train(recipe, tinted)
    second = train(recipe, tinted, network=first.network)
    assert len(second.history) == 2 * len(first.history) and second.card.recipe == first.card.recipe
    reference = weakref.ref(first.network)
    del first, second
    gc.collect()
    assert reference() is None


def test_the_flat_call_trains_a_module_and_goes_on_with_its_last_recipe(tinted):
    first = facepad.train(tinted, network=Tint(), settings=QUICK, loss=nn.BCEWithLogitsLoss())
    second = facepad.train(tinted, network=first, settings={"training.epochs": 1})
    assert isinstance(second, facepad.Model) and second.network is first.network and len(second.history) == 3
    assert second.card.cropping.size == 16 and second.card.recipe["loss"] == {"name": "BCEWithLogitsLoss"}
    with pytest.raises(facepad.ArgumentError, match="network is a model without a PyTorch module"):
        facepad.train(tinted, network=facepad.Model(second.content))


@pytest.mark.parametrize("argument", ["network", "loss", "augment", "callback"])
@pytest.mark.parametrize("value", [3, "wrong"])
def test_a_wrong_argument_of_the_flat_call_is_named(argument, value, tinted):
    with pytest.raises(InputError, match=argument):
        facepad.train(tinted, **{"network": Tint, argument: value})


def test_the_command_finds_a_module_in_the_working_folder(tmp_path, monkeypatch, run):
    (tmp_path / "beside_me.py").write_text("import torch\ndef net(side):\n    return torch.nn.Conv2d(3, 1, side)\n")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    settings = [f"--set={key}={value}" for key, value in (QUICK | {"network.side": 16}).items()]
    data = write_captures(tmp_path / "data", subjects=3)
    assert run("train", data, "--network", "beside_me:net", *settings, "-o", "m.onnx")[0] == 0
    assert facepad.load("m.onnx").card.recipe["network"] == {"name": "beside_me:net", "side": 16}
