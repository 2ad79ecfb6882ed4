"""How many labelled clips are accepted as a whole by `check`, and at any time by a stream that is fed every frame.

python benchmarks/attempts.py DATA [--model FILE]
"""

import argparse
from collections import Counter
from pathlib import Path
from statistics import median

import facepad
from facepad.data import read_samples
from facepad.media import open_recording


def seconds_to_acceptance(model: facepad.Model, files: dict) -> float | None:
    """Counted from the first frame of the first attempt, by the clip's own clock."""
    stream, began = model.stream(), None
    for frame in open_recording(files).frames:
        result = stream.check(frame)
        if began is None and result.attempt:
            began = frame.time
        if result:
            return frame.time - began
    return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    model = facepad.load(arguments.model, threads=1)
    clips, by_check, by_stream, waits = Counter(), Counter(), Counter(), []
    for sample in read_samples(arguments.data):
        kind = sample.attack_type or "bona_fide"
        whole, wait = model.check(sample.files), seconds_to_acceptance(model, sample.files)
        streamed = "never accepted" if wait is None else f"accepted after {wait:.2f} s"
        print(f"{sample.name}: {whole.reason or whole.verdict} by check, {streamed} by a stream", flush=True)
        clips[kind] += 1
        by_check[kind] += bool(whole)
        by_stream[kind] += wait is not None
        if sample.bona_fide and wait is not None:
            waits.append(wait)
    for kind, count in clips.items():
        print(f"{kind}: of {count}, check accepts {by_check[kind]} and a stream {by_stream[kind]}")
    if waits:
        print(f"Live faces waited a median of {median(waits):.2f} s; {sum(wait > 1 for wait in waits)} waited over 1 s")


if __name__ == "__main__":
    main()
