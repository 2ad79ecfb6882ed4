"""The training loop of every network: on any device, repeatable, and resumed after a kill."""

import hashlib
import logging
import math
from collections.abc import Iterable, Iterator
from dataclasses import astuple
from pathlib import Path
from typing import Any

import joblib
import numpy as np
import torch
from accelerate import Accelerator, DistributedDataParallelKwargs
from torch import Tensor, nn

from facepad.cache import cache_section, code_digest, is_whole, key_of
from facepad.errors import FacepadError
from facepad.files import replacing
from facepad.metrics import Scores, rates
from facepad.networks import Network, Targets
from facepad.progress import track
from facepad.training.batches import Batch, Draw, Frames, dev_draws, load_batches, training_draws
from facepad.training.frozen_features import FeatureStore, FrozenFeatures
from facepad.training.history import Epoch, History
from facepad.training.network_graph import public_outputs
from facepad.training.norm_statistics import recompute_statistics, with_shared_statistics
from facepad.training.objective import Objective
from facepad.training.preparation import Prepared
from facepad.training.recipe import Recipe, TrainingTable

logger = logging.getLogger(__name__)

WARM_UP_SHARE = 0.05
MOST_LOADERS = 12


class Trainer:
    def __init__(
        self, network: Network, prepared: Prepared, recipe: Recipe, seed: int, history: History | None = None
    ) -> None:
        self.settings, self.seed, self.history = recipe.training, seed, history or History()
        # With the user's own network or loss, some weights may get no gradient, and other processes would wait for it.
        sharing = DistributedDataParallelKwargs(find_unused_parameters=bool(recipe.own_code))
        self.accelerator = Accelerator(cpu=not torch.accelerator.is_available(), kwargs_handlers=[sharing])
        self.device, processes = self.accelerator.device, self.accelerator.num_processes
        if self.settings.batch_size % processes:
            raise FacepadError(f"training.batch_size must be a multiple of the {processes} processes that share it.")
        self.train, self.dev = (
            Frames(side, prepared, recipe, pixels=network.reads_crops) for side in (prepared.train, prepared.dev)
        )
        self.steps = self.settings.steps_per_epoch or math.ceil(len(self.train) / self.settings.batch_size)
        self.checkpoint = _checkpoint_file(network, prepared, recipe, seed)

        if self.device.type == "cuda" and processes > 1:
            network = with_shared_statistics(network)
        self.objective = Objective(network, recipe, prepared.has_depth_targets)
        laid_out(self.objective.to(self.device), network.channels_last)
        self._frozen_train: FrozenFeatures | None = None
        self._frozen_dev: FrozenFeatures | None = None
        if network.has_frozen_features:
            with self._autocast():
                store = FeatureStore(network.eval(), prepared.cropping.shape, self.device)
            self._frozen_train, self._frozen_dev = FrozenFeatures(self.train, store), FrozenFeatures(self.dev, store)
        self.optimizer = _optimizer(self.objective, self.settings)
        self._distributed = self.accelerator.prepare_model(self.objective)

    def fit(self, *, may_keep_start: bool = False) -> int:
        """Train, leave the network on the CPU with the weights of its best epoch on dev, and give that epoch."""
        best: dict[str, Any] = {"loss": math.inf}
        if may_keep_start:
            best = {"loss": self.measure_dev()[0], "epoch": 0, "weights": self._learned_weights()}
        done, epochs = 0, self.history.epochs
        if self.checkpoint and is_whole(self.checkpoint):
            state = torch.load(self.checkpoint, map_location="cpu", weights_only=True)
            self.objective.load_state_dict(state["weights"], strict=False)
            self.optimizer.load_state_dict(state["optimizer"])
            done, best, epochs[:] = state["epoch"], state["best"], [Epoch(*each) for each in state["history"]]
            logger.info("Resuming after epoch %d.", done)
        for epoch in range(done + 1, self.settings.epochs + 1):
            train_loss, (dev_loss, dev_eer) = self.run_epoch(epoch), self.measure_dev()
            logger.info("Epoch %d of %d: loss %.4f, on dev %.4f", epoch, self.settings.epochs, train_loss, dev_loss)
            if not math.isfinite(train_loss):
                break
            epochs.append(Epoch(len(epochs) + 1, train_loss, dev_loss, dev_eer, self.optimizer.param_groups[0]["lr"]))
            weights = self._learned_weights()
            if dev_loss < best["loss"]:
                best = {"loss": dev_loss, "epoch": epoch, "weights": weights}
            if self.checkpoint and self.accelerator.is_main_process and epoch < self.settings.epochs:
                state = {"epoch": epoch, "best": best, "weights": weights, "optimizer": self.optimizer.state_dict()}
                with replacing(self.checkpoint) as partial, partial.open("wb") as file:
                    torch.save(state | {"history": list(map(astuple, epochs))}, file)
            if self._is_stopped_by_callback():
                break
        self.accelerator.wait_for_everyone()
        if self.checkpoint:
            self.checkpoint.unlink(missing_ok=True)
        if "weights" not in best:
            raise FacepadError("Training diverged: the loss is not a number. Lower training.learning_rate.")
        self.objective.load_state_dict(best["weights"], strict=False)
        self.objective.network.select(self._run_on_dev)
        laid_out(self.objective.cpu(), channels_last=False)
        self.accelerator.free_memory()
        return int(best["epoch"])

    def run_epoch(self, epoch: int) -> float:
        """One epoch of updates; gives their mean loss."""
        rank, processes = self.accelerator.process_index, self.accelerator.num_processes
        # Seeding each epoch makes a resumed run draw the same dropout as an unbroken one.
        torch.manual_seed(int(key_of(self.seed, epoch, rank)[:15], 16))
        chances = self.train.balanced_chances(self.settings.balance) if self.settings.balance else None
        draws = list(training_draws(len(self.train), self.steps, self.settings.batch_size, self.seed, epoch, chances))
        batches = self._batches(self.train, [batch[rank::processes] for batch in draws])
        self._distributed.train()
        total = torch.zeros((), device=self.device)
        for step, batch in enumerate(track(batches, f"Epoch {epoch}", self.steps), (epoch - 1) * self.steps):
            for group in self.optimizer.param_groups:
                group["lr"] = self._learning_rate(step)
            with self._autocast():
                loss = self._distributed(batch, self._frozen_train)
            self.optimizer.zero_grad()
            self.accelerator.backward(loss)
            self.optimizer.step()
            total += loss.detach()
        # A fifth of the epoch, within bounds. The batches are whole, so that all processes get the same statistics.
        sample = draws[: min(max(self.steps // 5, 4), 20)]
        with recompute_statistics(self.objective) as needed, self._autocast():
            for batch in self._batches(self.train, sample) if needed else ():
                self.objective(batch, self._frozen_train)
        return float(self.accelerator.reduce(total, "mean")) / self.steps

    def measure_dev(self) -> tuple[float, float | None]:
        """The mean loss, and the EER of the network's own score."""
        losses, scores, bona_fide = [], [], []
        with torch.no_grad(), self._autocast():
            for batch in self._dev_batches():
                outputs, targets = self.objective.predict(batch, self._frozen_dev)
                losses.append(self.objective.loss(outputs, targets).float())
                scores.append(public_outputs(outputs).get("score", torch.full_like(batch.bona_fide, math.nan)).float())
                bona_fide.append(batch.bona_fide == 1)
        score, labels = (torch.cat(parts).cpu().numpy() for parts in (scores, bona_fide))
        eer = rates(Scores(score, labels, np.full(len(score), "")), 0)["eer"]
        # Every process must keep the same epoch.
        return float(self.accelerator.reduce(torch.stack(losses).mean(), "mean")), eer

    def _is_stopped_by_callback(self) -> bool:
        """Only the first process calls it, so that a logger hears of each epoch once."""
        if self.accelerator.is_main_process:
            self.history.tell()
        wishes = torch.tensor(float(self.history.is_stopped), device=self.device)
        self.history.is_stopped = bool(self.accelerator.reduce(wishes, "sum"))
        return self.history.is_stopped

    def _run_on_dev(self) -> tuple[dict[str, Tensor], Targets]:
        outputs, bona_fide, family = [], [], []
        with torch.no_grad(), self._autocast():
            for batch in self._dev_batches():
                outputs.append(self.objective.predict(batch, self._frozen_dev)[0])
                bona_fide.append(batch.bona_fide)
                family.append(batch.family)
        joined = {name: torch.cat([output[name] for output in outputs]) for name in outputs[0]}
        return joined, Targets(torch.cat(bona_fide), torch.cat(family), torch.empty(0))

    def _dev_batches(self) -> Iterator[Batch]:
        self.objective.eval()
        return self._batches(self.dev, dev_draws(len(self.dev), self.settings.dev_frames, self.settings.batch_size))

    def _batches(self, frames: Frames, draws: list[list[Draw]]) -> Iterator[Batch]:
        on_cuda = self.device.type == "cuda"
        # On a CPU, loading beside the network would only take its cores away.
        workers = min(joblib.cpu_count() // self.accelerator.num_processes, MOST_LOADERS) if on_cuda else 0
        for batch in load_batches(frames, draws, workers, pin_memory=on_cuda):
            on_device = (tensor.to(self.device, non_blocking=on_cuda) for tensor in batch[:-1])
            yield Batch(*on_device, variant=batch.variant)  # type: ignore[misc]

    def _learning_rate(self, step: int) -> float:
        if self.settings.schedule == "constant":
            return self.settings.learning_rate
        share = (step + 0.5) / (self.steps * self.settings.epochs)
        return self.settings.learning_rate * min(share / WARM_UP_SHARE, (1 + math.cos(math.pi * share)) / 2)

    def _autocast(self) -> torch.autocast:
        native = (
            torch.cuda.is_bf16_supported(including_emulation=False)
            if self.device.type == "cuda"
            else self.device.type == "cpu" and torch.cpu._is_avx512_bf16_supported()
        )
        kind = "cuda" if self.device.type == "cuda" else "cpu"
        return torch.autocast(kind, torch.bfloat16, enabled=self.settings.mixed_precision and native)

    def _learned_weights(self) -> dict[str, Tensor]:
        """A copy of all that training can change."""
        fixed = {name for name, weight in self.objective.named_parameters() if not weight.requires_grad}
        return {name: value.cpu().clone() for name, value in self.objective.state_dict().items() if name not in fixed}


def laid_out(module: nn.Module, channels_last: bool) -> None:
    module.to(memory_format=torch.channels_last if channels_last else torch.contiguous_format)


def _optimizer(network: nn.Module, settings: TrainingTable) -> torch.optim.Optimizer:
    weights = [weight for weight in network.parameters() if weight.requires_grad]
    if settings.optimizer == "sgd":
        return torch.optim.SGD(weights, settings.learning_rate, settings.momentum, weight_decay=settings.weight_decay)
    adam = torch.optim.Adam if settings.optimizer == "adam" else torch.optim.AdamW
    betas = (settings.momentum, 0.999)
    return adam(weights, settings.learning_rate, betas, weight_decay=settings.weight_decay, fused=True)


def _checkpoint_file(network: nn.Module, prepared: Prepared, recipe: Recipe, seed: int) -> Path | None:
    """Named after all that decides the run, so that only the very same run resumes from it. None if that is unknown."""
    if recipe.holds_objects:
        return None
    data = [[(item.file.name, item.sample.category) for item in side] for side in (prepared.train, prepared.dev)]
    start = _weights_digest(network.state_dict().values())
    code = code_digest("networks", "training", "augmentation"), recipe.pinned().code_digests
    key = key_of(recipe.model_dump_json(), seed, data, start, code)
    return cache_section("checkpoints") / f"{key}.pt"


def _weights_digest(weights: Iterable[Tensor]) -> str:
    digest = hashlib.sha256()
    for weight in weights:
        digest.update(weight.detach().cpu().numpy().tobytes())
    return digest.hexdigest()
