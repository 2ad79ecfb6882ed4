"""What `facepad record` says to the person at the camera."""

from collections import Counter
from collections.abc import Iterable
from time import monotonic

from facepad.cli.console import say
from facepad.data.recorder import Skip
from facepad.data.takes import Take
from facepad.phrases import counted
from facepad.vocabulary import BONA_FIDE, known_family

_ADVICE_SECONDS = 2.0
_OUT_OF_VIEW = "Keep your own face out of view, or it will be recorded as an attack."
_INSTRUCTIONS = {
    BONA_FIDE: "Stand alone in front of the camera, as a visitor would.",
    "replay": f"Show a photo or video of a face on a phone or tablet. {_OUT_OF_VIEW}",
    "print": f"Hold up a printed photo of a face. {_OUT_OF_VIEW}",
}
_LIVE_CUES = (
    "Look at the camera.",
    "Turn your head slowly to each side.",
    "Lean in, then step back.",
    "Talk, smile, and look up and down.",
)
_ATTACK_CUES = (
    "Face it to the camera.",
    "Tilt it slowly each way.",
    "Bring it closer, until its edges are out of view.",
    "Move it back, and from side to side.",
)


def instruction(take: Take) -> str:
    family = known_family(take.category) or take.category
    return _INSTRUCTIONS.get(family, "Wear it or hold it up, with no other face in view.")


def coach(take: Take, outcomes: Iterable[Skip | None], count: int) -> Iterable[Skip | None]:
    """Pass on a live take's outcomes, with a new cue for each quarter of it and advice while frames are skipped."""
    cues = _LIVE_CUES if take.category == BONA_FIDE else _ATTACK_CUES
    say(cues[0], "bold")
    cue, quiet_until = 0, 0.0
    for skip in outcomes:
        if skip and monotonic() >= quiet_until:
            say(skip.advice, "yellow")
            quiet_until = monotonic() + _ADVICE_SECONDS
        if cue < (due := take.count * len(cues) // count) < len(cues):
            cue = due
            say(f"{take.count} of {count}. {cues[cue]}", "bold")
        yield skip


def report(take: Take, skipped: Counter[Skip]) -> None:
    where = f" in {take.folder}" if take.folder else ""
    causes = ", ".join(f"{number} {skip.reason}" for skip, number in skipped.most_common())
    say(f"Saved {counted(take.count, f'{take.category} capture')}{where}." + (f" Skipped {causes}." if causes else ""))
    if skipped.total() > take.count:
        say(skipped.most_common(1)[0][0].advice, "yellow")
