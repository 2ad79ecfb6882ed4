"""`facepad data simulate`."""

from pathlib import Path
from typing import Annotated

import typer

from facepad.cli.console import say
from facepad.cli.options import Seed


def simulate(
    output: Annotated[Path, typer.Option("--output", "-o", metavar="DIR", help="For the pictures and the manifest.")],
    subjects: Annotated[int, typer.Option(min=1, help="People, each with their own instruments.")] = 40,
    captures: Annotated[int, typer.Option(min=1, help="Bona fide captures of each person, and as many attacks.")] = 14,
    scenes: Annotated[
        bool, typer.Option("--scenes", help="Whole colour frames of faces, prints and replays, in place of crops.")
    ] = False,
    seed: Seed = 0,
) -> None:
    """Generate colour, depth, infrared and thermal captures of simulated people and seven kinds of attack.

    The kinds take turns, so from 7 captures up each person has them all. Another seed gives other people.
    """
    from facepad.data import simulation

    manifest = simulation.simulate(output, subjects=subjects, captures=captures, seed=seed, scenes=scenes)
    say(f"Wrote {2 * subjects * captures:,} simulated captures, listed in {manifest}.")
    say("They are for trying methods. Error rates on them do not predict those on a real camera.")
