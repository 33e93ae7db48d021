"""What to warn of, from the files' receipts and the samples' catalogues."""

from sigatlas.catalogue import FEW_MUTATIONS, Catalogue
from sigatlas.errors import OptionError, SigAtlasError, listed
from sigatlas.names import split
from sigatlas.options import CatalogueOptions
from sigatlas.reading.receipt import FileReceipt, Outcome

STATUS_WARNINGS = {
    "empty": "No mutations were counted",
    "few_mutations": f"Under {FEW_MUTATIONS} mutations, too few to tell signatures apart well",
    "possibly_germline": "The spectrum looks like germline variants. Check that the calls were "
    "made against a matched normal",
}
_LOSSES = (
    (
        (Outcome.outside_genome, Outcome.ref_mismatch),
        0.01,
        "lie outside the genome or differ from it, and were left out",
    ),
    (
        (Outcome.outside_regions,),
        0.5,
        "lie outside the BED file's regions, and were left out. If that was not meant, check that "
        "both are on one build",
    ),
    (
        (Outcome.unplaced_contig,),
        0.5,
        "lie on contigs that are no chromosomes, and were left out",
    ),
)
# Few tumours have so many somatic variants, and every genome has millions of inherited ones.
_GERMLINE_SIZE = 3_000_000


def file_warnings(receipts: list[FileReceipt], options: CatalogueOptions) -> list[str]:
    errors = [receipt.error for receipt in receipts if receipt.error]
    if not any(receipt.format for receipt in receipts):
        others = f" (none of the {len(errors):,} files could be read)" if len(errors) > 1 else ""
        raise SigAtlasError(errors[0] + others if errors else "these files are only indexes")
    warnings = []
    if errors:
        warnings.append(f"{len(errors):,} of {len(receipts):,} files were refused and left out.")
        warnings += errors[:5]
    seen = {column.casefold() for receipt in receipts for column in receipt.columns}
    asked = split(options.tumour) + split(options.normal)
    if seen and (unseen := [name for name in asked if name.casefold() not in seen]):
        if not errors:
            raise OptionError(f"no file has the column {listed(unseen)}. Check its spelling")
        warnings.append(f"No file that was read has the column {listed(unseen)}.")
    for outcomes, most, words in _LOSSES:
        if names := [each.name for each in receipts if each.share_lost(*outcomes) > most]:
            warnings.append(f"Over {most:.0%} of the variants in {listed(names)} {words}.")
    if names := [each.name for each in receipts if each.share_lost(Outcome.no_genome)]:
        warnings.append(
            f"Indels and any substitutions with no context were left out of {listed(names)}, as "
            "they need the genome. Install it, and run this again."
        )
    return warnings


def status_warnings(catalogue: Catalogue) -> list[str]:
    warnings = []
    names, statuses = catalogue.samples, catalogue.statuses()
    for status, words in STATUS_WARNINGS.items():
        if flagged := [name for name, each in zip(names, statuses, strict=True) if each == status]:
            warnings.append(f"{words}: {listed(flagged)}.")
    totals = zip(names, catalogue.totals.tolist(), statuses, strict=True)
    if large := [
        name for name, total, status in totals if total > _GERMLINE_SIZE and status == "ok"
    ]:
        warnings.append(
            f"Over {_GERMLINE_SIZE:,} mutations, which is rare in a tumour and usual if germline "
            f"variants are among them: {listed(large)}."
        )
    return warnings
