"""`sigatlas signet`."""

import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from sigatlas.analysis.kinds import GENERATE
from sigatlas.errors import OptionError, SigAtlasError
from sigatlas.files import InputFile
from sigatlas.options import TrainOptions
from sigatlas_app.cli.analyses import as_file, command, with_flags
from sigatlas_app.cli.folders import check_folder
from sigatlas_app.cli.progress import progress_bar

if TYPE_CHECKING:
    from sigatlas.reference.tumours import Tumours

app = typer.Typer(help="Simulate tumours, or train SigNet's networks.", no_args_is_help=True)


def _tumours(options: TrainOptions) -> "Tumours":
    from sigatlas.reading.matrix_values import read_signatures
    from sigatlas.reference.bundled import Bundled
    from sigatlas.reference.tumours import pcawg, read_tumours
    from sigatlas.signatures import load_set
    from sigatlas_app.settings import load_settings

    path = as_file(options.signatures)
    own = path and read_signatures(InputFile.at(path))
    signatures = own or load_set(Bundled(), options.signatures)
    if signatures.type.id != "sbs96" or len(signatures.members) < 2:
        raise OptionError("SigNet needs two or more sbs96 signatures")
    if options.exposures:
        catalogues = InputFile.at(options.catalogues) if options.catalogues else None
        return read_tumours(InputFile.at(options.exposures), signatures, catalogues)
    if options.catalogues:
        raise OptionError("--catalogues needs the same samples' --exposures")
    return pcawg(load_settings().packs(), signatures)[0]


def _train(out: Path, **values: Any) -> None:
    options = TrainOptions.parse(values)
    if not all(map(find_spec, ("torch", "onnxscript"))):
        raise SigAtlasError("training needs PyTorch. Install SigAtlas with its extra, as .[train]")
    check_folder(out)
    tumours = _tumours(options)
    out.mkdir(parents=True, exist_ok=True)
    organs = len(tumours.known_organs)
    print(f"Training on {len(tumours):,} tumours of {organs} known organs", file=sys.stderr)

    from sigatlas.signet.training.run import train

    with progress_bar() as progress:
        files = train(tumours, options, progress=progress)
    for name, content in files.items():
        (out / name).write_bytes(content)
    record = json.loads(files["training.json"])
    print(f"Took {record['steps']:,} steps in {record['minutes']} minutes. To use it:")
    print(f"  sigatlas fit FILE --method signet --model {out / 'refitter.onnx'} --out DIR")


app.command("generate", help=GENERATE.summary)(command(GENERATE))
app.command("train", help="Train the networks on the pcawg pack, or on your own exposures.")(
    with_flags(_train, TrainOptions)
)
