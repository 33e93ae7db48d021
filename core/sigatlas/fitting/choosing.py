"""From a user's options to the signatures that are fitted."""

from sigatlas.channels import SBS96
from sigatlas.errors import InputError, OptionError
from sigatlas.files import InputFile
from sigatlas.names import split
from sigatlas.options import FitOptions
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reference.builds import Build
from sigatlas.reference.bundled import abundances, find_organ
from sigatlas.signatures import SignatureSet, SignatureSource, load_set

ORGAN_SET = "signal-2020"


def choose_signatures(
    source: SignatureSource, options: FitOptions, own: InputFile | None = None
) -> tuple[SignatureSet, list[str]]:
    """The signatures, and notes on anything that was asked for and could not be had."""
    organ = find_organ(options.organ) if options.organ else None
    if own:
        chosen = read_signatures(own)
        if chosen.type.id != options.type:
            problem = f"its signatures are {chosen.type}, and the type option is {options.type}"
            raise InputError(own.name, problem)
    else:
        usable = [info.id for info in source.sets() if options.type in info.types]
        cosmic = next(set_id for set_id in usable if set_id.startswith("cosmic"))
        default = ORGAN_SET if organ and ORGAN_SET in usable else cosmic
        chosen = load_set(source, options.signatures or default, options.type)

    notes = []
    if organ and chosen.organ_specific:
        if not options.subset:
            chosen = chosen.of_organ(organ.name)
    elif organ:
        notes.append(f"{chosen.info.id} is not divided by organ, so {organ.name} changed nothing.")
    elif chosen.organ_specific and not options.subset:
        raise OptionError(f"{chosen.info.id} is fitted one organ at a time. Choose an organ")
    if options.subset:
        if not split(options.subset):
            raise OptionError("subset: name the signatures, separated by commas")
        chosen = chosen.subset(split(options.subset))
    return chosen, notes


def adapt_signatures(
    signatures: SignatureSet, build: Build | None, assay: str
) -> tuple[SignatureSet, list[str]]:
    """Rescale to the trinucleotide content of what was sequenced, and say what was done.

    A user's own signatures are taken to describe whole genomes of the samples' build.
    """
    notes = []
    if build and build.species != "human" and signatures.info.genome:
        notes.append(f"{signatures.info.id} describes human tumours. These are {build.species}.")
    if signatures.type is not SBS96:
        if assay != "genome":
            notes.append(f"{signatures.type} signatures are not rescaled to the {assay}.")
        return signatures, notes
    unknown = "GRCh38" if assay == "exome" else signatures.info.genome
    target = build.abundances if build else unknown
    origin = signatures.info.genome or target
    if not target or not origin or (origin, "genome") == (target, assay):
        return signatures, notes
    stand_in = f", which stands in for {build.name}'s" if build and build.name != target else ""
    notes.append(
        f"Signatures were rescaled to the trinucleotide content of the {target} {assay}{stand_in}."
    )
    return signatures.rescaled(abundances(target, assay) / abundances(origin, "genome")), notes
