"""Arguments that several commands share."""

from pathlib import Path
from typing import Annotated

import typer

from facepad.runtime.modelfile import model_file

_MODEL_HELP = "A model file, 'bundled' or 'bundled-small'."
ModelArgument = Annotated[Path, typer.Argument(parser=model_file, metavar="MODEL", help=_MODEL_HELP)]
ModelOption = Annotated[
    Path | None,
    typer.Option("--model", "-m", parser=model_file, metavar="FILE", help=f"{_MODEL_HELP} Default: bundled."),
]
AtOption = Annotated[
    str | None,
    typer.Option("--at", metavar="POINT", help="convenient, balanced, strict or threshold=T. Default: balanced."),
]
DataArgument = Annotated[Path, typer.Argument(metavar="DATA", help="A folder of class folders, or a CSV manifest.")]
BonaFideLabel = Annotated[str | None, typer.Option(help="Which of the labels 0 and 1 means bona fide.")]
DetectorOption = Annotated[
    str | None,
    typer.Option(
        help="'blazeface', 'blazeface-quick', 'mtcnn', a YuNet ONNX file, or 'box' to trust the given boxes. "
        "Default: the model's or the recipe's, or else blazeface."
    ),
]
Aligned = Annotated[bool, typer.Option("--aligned", help="The inputs are finished face crops: look for no face.")]
BoxOption = Annotated[str | None, typer.Option(metavar="X,Y,W,H", help="Judge the face in this box.")]
CaFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Trust a camera's TLS by these PEM certificates, not the system's.")
]
Reconnect = Annotated[float, typer.Option(metavar="SECONDS", help="How long to try a lost camera again, or inf.")]
ChannelFile = Annotated[Path | None, typer.Option(help="This channel's file, for one capture with several channels.")]
JsonFlag = Annotated[bool, typer.Option("--json", help="Print JSON, for programs.")]
Seed = Annotated[int, typer.Option(min=0, max=2**32 - 1, help="The same seed gives the same result.")]
