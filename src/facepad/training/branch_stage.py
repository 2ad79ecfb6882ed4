"""The branch stage: fresh branches on the trunk that ships with facepad."""

import onnx

from facepad.adaptation.memory import Measured, Memory
from facepad.branches.examples import ExampleMaker, Examples, frames_of
from facepad.branches.fitting import Branches, fit_branches
from facepad.branches.graph import evidence_maps, with_branches
from facepad.branches.mixture import REAL
from facepad.branches.trunk import LICENCE, bundled_trunk
from facepad.errors import InputError
from facepad.runtime.decision import EVEN_ODDS
from facepad.training.preparation import Prepared
from facepad.training.recipe import Recipe
from facepad.training.stage import Stage
from facepad.vocabulary import BONA_FIDE


def add_branches(recipe: Recipe, prepared: Prepared, seed: int, jobs: int) -> Stage:
    settings, frames = recipe.branches, frames_of(prepared.train)
    assert settings is not None
    if not any(item.sample.bona_fide for item, _ in frames):
        raise InputError("No bona fide sample in train shows exactly one usable face. Add some that do.")
    trunk = bundled_trunk(len(prepared.cropping.planes))
    maker = ExampleMaker(
        frames, prepared.cropping, trunk, balance=settings.balance, families=recipe.families, jobs=jobs
    )
    examples = Examples.joined(
        [maker.real(), *(maker.generated(*each, seed) for each in maker.plan(settings.generated))]
    )
    branches = fit_branches(examples, maker.weights, settings)
    remembered = examples.where((examples.kind == REAL) | (examples.family != BONA_FIDE))
    memory = Memory.of(Measured.of(branches.outputs(remembered.features)), remembered.family)
    return branch_stage(trunk, branches, memory, examples)


def branch_stage(trunk: onnx.ModelProto, branches: Branches, memory: Memory, examples: Examples) -> Stage:
    graph = with_branches(trunk, branches)
    memory.store(graph)
    real = set(examples.family[examples.kind == REAL].tolist())
    notes = [f"It learned from {(examples.kind != REAL).sum():,} pictures that were generated from the real ones, too."]
    if unseen := [name for name in branches.names if name not in real]:
        notes.append(f"These attacks were generated only, so try real ones on it: {', '.join(unseen)}.")
    return Stage(
        graph,
        families=branches.names,
        maps=evidence_maps(branches),
        notes=tuple(notes),
        licences=(LICENCE,),
        least_threshold=EVEN_ODDS,
    )
