"""Training, against the bare passes that it cannot avoid."""

from collections.abc import Iterator

import torch
from inputs import Inputs
from timing import Row, seconds, side_by_side

from facepad.data import Sample, read_samples, split_samples
from facepad.data.simulation import simulate
from facepad.networks import Targets
from facepad.networks.lightcnn import LIGHTCNN, lightcnn29
from facepad.training import load_recipe
from facepad.training.batches import collate, network_input
from facepad.training.fitting import Trainer
from facepad.training.network_stage import new_network
from facepad.training.preparation import prepare


def trainer_for(name: str, samples: list[Sample], changes: dict[str, object]) -> Trainer:
    recipe = load_recipe(name, changes)
    prepared = prepare(recipe, split_samples(samples))
    return Trainer(new_network(recipe, prepared, seed=0), prepared, recipe, seed=0)


def second_epoch(inputs: Inputs) -> Iterator[Row]:
    """A whole epoch has loading, augmentation, the optimiser and the pass over dev on top of the bare passes."""
    torch.set_num_threads(1)
    # Labels change no timing.
    samples = [
        Sample({"color": file}, bool(number % 2), "" if number % 2 else "replay")
        for number, file in enumerate(inputs.faces)
    ]
    for name, changes in [
        ("fast", {"training.steps_per_epoch": 20}),
        ("papers/densenet121", {"crop.size": 112}),
    ]:
        trainer = trainer_for(name, samples, changes)
        size = trainer.settings.batch_size
        batch = collate([trainer.train[number % len(trainer.train), None] for number in range(size)])

        def epoch(trainer: Trainer = trainer) -> None:
            trainer.run_epoch(2)
            trainer.measure_dev()

        def bare(trainer: Trainer = trainer, batch: object = batch) -> None:
            trainer.objective.train()
            for _ in range(trainer.steps):
                with trainer._autocast():
                    loss = trainer.objective(batch, None)
                loss.backward()

        ours, theirs = side_by_side(epoch, bare, 3)
        yield Row(f"A second epoch of `{name}`", ours, "forward and backward alone", theirs, 1.25)


def mccnn(inputs: Inputs) -> Iterator[Row]:
    """Both sides in float32, so that the ratio shows the work saved and not the precision."""
    torch.set_num_threads(1)
    torch.save(lightcnn29().state_dict(), weights := inputs.scratch / "lightcnn.pt")
    samples = read_samples(simulate(inputs.scratch / "simulated", subjects=2, captures=4))
    changes = {"network.backbone": LIGHTCNN, "network.weights": str(weights), "training.batch_size": 8}
    trainer = trainer_for(
        "papers/mccnn-bce", samples, changes | {"training.mixed_precision": False, "training.augment": "none"}
    )
    trainer.run_epoch(1)
    ours = seconds(trainer.run_epoch, 2)

    network = trainer.objective.network.requires_grad_(True).eval()
    batch = collate([trainer.train[number, None] for number in range(8)])
    targets = Targets(batch.bona_fide, batch.family, network_input(batch.crops))
    theirs = trainer.steps * seconds(lambda: network.loss(network(targets.crops), targets).backward())
    yield Row("An epoch of four-channel LightCNN MCCNN", ours, "every channel and gradient", theirs, 1 / 1.5)
