"""An atlas from a user's own signatures, as result files."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.atlas.associations import LEAST_MUTATIONS, associations
from sigatlas.atlas.clustering import Tree
from sigatlas.atlas.combinations import alternatives, network
from sigatlas.atlas.similarity import similarities
from sigatlas.channels import CLASSES
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.files import InputFile, Progress, no_progress
from sigatlas.names import loose, stem
from sigatlas.reading.drivers import read_genes
from sigatlas.reading.exposures import read_exposures
from sigatlas.reading.matrix_values import read_signatures
from sigatlas.reading.sheets import organ_heading, read_sheet
from sigatlas.reference.bundled import known_organs, organ_in
from sigatlas.signatures import Signature, SignatureSet, SignatureSource, load_set
from sigatlas.tables import frame_tsv, matrix_tsv


def gather(source: SignatureSource, given: list[str], type_id: str) -> SignatureSet:
    """A set by its id, one file whose names start with their organs, or a file for each organ."""
    if type_id.lower() not in CLASSES:
        raise OptionError(f"type: the classes are {', '.join(CLASSES)}")
    if len(given) == 1 and not Path(given[0]).is_file() and "/" not in given[0]:
        return load_set(source, given[0], CLASSES[type_id.lower()].id)
    sets = [read_signatures(InputFile.at(path)) for path in given]
    if len({each.type.id for each in sets}) > 1:
        raise OptionError("these files hold signatures of different classes")
    members = [Signature(name, organ_in(name)) for name in sets[0].names]
    if sets[1:]:
        own = [stem(each.info.id) for each in sets]
        if all(name.partition(".")[0] == "signatures" for name in own):  # as extractions name them
            own = [organ_in(each.names[-1]) or "" for each in sets]
            # Signatures that were held fixed keep their names, and are not the organ's.
            sets = [
                each.subset([name for name in each.names if (organ_in(name) or "") == organ])
                for organ, each in zip(own, sets, strict=True)
            ]
        if len(set(own)) < len(own) or not all(own):
            raise OptionError(
                "each file's name is taken for its organ, so they must differ. Extractions need "
                "the organ option instead"
            )
        members = [
            Signature(f"{organ}_{name.removeprefix(f'{organ}_')}", organ)
            for organ, each in zip(own, sets, strict=True)
            for name in each.names
        ]
    if len(members) > 10 * limits.SIGNATURES:
        raise OptionError(f"there are over {10 * limits.SIGNATURES:,} signatures, the limit")
    return replace(sets[0], members=members, profiles=np.vstack([each.profiles for each in sets]))


def _tsv(table: pl.DataFrame) -> bytes:
    return frame_tsv(table.with_columns(pl.col(pl.Float64).round_sig_figs(6)))


def reference_files(signatures: SignatureSet, groups: int) -> dict[str, bytes]:
    tree, labels = Tree(signatures.profiles), signatures.type.labels
    found = {f"Reference_{number}": each for number, each in enumerate(tree.cut(groups), 1)}
    members = [
        (
            signatures.members[row].name,
            name,
            float(similarities(signatures.profiles[row], each.mean)),
        )
        for name, each in found.items()
        for row in each.rows
    ]
    means, errors = np.array(
        [(each.mean, each.standard_error) for each in found.values()]
    ).transpose(1, 2, 0)
    return {
        "reference.tsv": matrix_tsv("MutationType", labels, list(found), means),
        "standard_errors.tsv": matrix_tsv("MutationType", labels, list(found), errors),
        "groups.tsv": _tsv(
            pl.DataFrame(members, ["signature", "reference", "cosine"], orient="row")
        ),
        "tree.tsv": _tsv(pl.DataFrame(tree.merges, ["left", "right", "distance"], orient="row")),
    }


def conversion_files(
    signatures: SignatureSet, reference: SignatureSet, *, progress: Progress = no_progress
) -> dict[str, bytes]:
    """Signal's MIXED signatures are left out, as they were in the paper."""
    reference = reference.subset([n for n in reference.names if not n.startswith("RefSigMIXED")])
    table = alternatives(signatures, reference, progress=progress)
    matrix = np.zeros((len(signatures.members), len(reference.members)))
    for name, part, share in table.filter("chosen")["signature", "reference", "share"].iter_rows():
        matrix[signatures.index(name), reference.index(part)] = round(share, 6)
    return {
        "conversion.tsv": matrix_tsv("signature", signatures.names, reference.names, matrix),
        "alternatives.tsv": _tsv(table),
    }


def network_files(
    signatures: SignatureSet, *, progress: Progress = no_progress
) -> dict[str, bytes]:
    return {"network.tsv": _tsv(network(signatures, progress=progress))}


def association_files(
    exposures: InputFile,
    drivers: InputFile,
    sheet: InputFile | None,
    type_id: str,
    least: float | None,
) -> tuple[dict[str, bytes], str]:
    """The files, and a line that says which samples were tested."""
    found, genes = read_exposures(exposures), read_genes(drivers)
    are_rearrangements = all(re.match(r"(refsigr|sv|rs)\d", loose(name)) for name in found.names)
    type_id = type_id.lower() or ("sv32" if are_rearrangements else "sbs96")
    least = LEAST_MUTATIONS.get(type_id) if least is None else least
    if not least or not least > 0:
        raise OptionError("give --least, the exposure above 0 from which a sample has a signature")
    if len(set(found.samples)) < len(found.samples):
        raise InputError(exposures.name, "a sample has several rows")
    if not (found.values >= least).any():
        raise InputError(exposures.name, f"no exposure reaches {least:g}. They must be mutations")
    words = dict(zip(found.samples, found.organs or (), strict=False))
    if sheet:
        facts = read_sheet(sheet).facts
        words |= facts.get(organ_heading(list(facts)) or "", {})
    rows = [row for row, sample in enumerate(found.samples) if sample in genes]
    if not rows:
        raise InputError(
            drivers.name, f"it names none of the samples, such as {listed(found.samples)}"
        )
    samples = [found.samples[row] for row in rows]
    if lacking := [name for name in samples if not words.get(name)]:
        raise OptionError(
            f"no organ is given for {listed(lacking)}. Add an organ column, or --samples"
        )
    named = words | known_organs(words)[0]
    own_organs = [named[name] for name in samples]
    table = associations(
        found.values[rows], found.names, own_organs,
        [genes[name] for name in samples], least,
    )  # fmt: skip
    note = (
        f"{table['significant'].sum()} of {len(table):,} tests are significant, in the "
        f"{len(rows):,} of {len(found.samples):,} samples that {drivers.name} names. "
        f"A signature counted from {least:,g} mutations. "
        f"The organs were {listed(sorted(set(own_organs)), most=40)}."
    )
    return {"associations.tsv": _tsv(table)}, note
