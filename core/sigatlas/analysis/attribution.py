"""Each mutation's probability of coming from each signature, as a table and in its VCF."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from urllib.parse import quote

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.analysis.cohort import Cohort, stored_slices
from sigatlas.analysis.steps import Job
from sigatlas.annotating import annotated, bgzip
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.fitting.fit import Fit
from sigatlas.kernels import Floats, Ints
from sigatlas.names import stem
from sigatlas.options import FitOptions
from sigatlas.reading.archives import WHOLE, members
from sigatlas.tables import as_cells, plain_tsv, rounded

_FIELD = "SIGATLAS"
_ABOUT = (
    "Probability that each signature of {} made this mutation, from 0.01. "
    "Format: Sample|Allele|Channel|Signature:Probability&..."
)
_PLACE = ["line", "chromosome", "position", "ref", "alt"]


def check_attribution(options: FitOptions, cohort: Cohort) -> list[str]:
    """It gives notes."""
    if not options.per_mutation:
        return []
    formats = [receipt.format for receipt in cohort.receipts if receipt.classes]
    if set(formats) <= {"catalogue"}:
        raise OptionError("per_mutation needs files of variants, as a catalogue holds only counts")
    if cohort.catalogue.totals.sum() > limits.ATTRIBUTED:
        raise OptionError(
            f"per_mutation takes up to {limits.ATTRIBUTED:,} mutations. Split the files"
        )
    others = [each.name for each in cohort.receipts if each.classes and each.format != "vcf"]
    return [f"Only a VCF with a header is annotated, which leaves out {listed(others)}."] * bool(
        others
    )


def probabilities(fit: Fit, rows: Ints, channels: Ints) -> Floats:
    """(mutations, signatures + 1), where the last is the chance that it is an unassigned one."""
    parts = fit.exposures[rows] * fit.signatures.profiles.T[channels]
    # The unassigned mutations lie where the model falls short.
    own, at = np.unique(rows, return_inverse=True)
    short = np.maximum(fit.full_model[own] - fit.model[own], 1e-100)
    rest = short * (fit.unassigned[own] / short.sum(axis=1))[:, None]
    parts = np.column_stack([parts, rest[at, channels] + 1e-300])
    return np.asarray(parts / parts.sum(axis=1, keepdims=True))


def _escaped(text: str) -> str:
    """As an INFO value needs it (VCF 4.3, section 1.2)."""
    return quote(text, safe="[]>()+/")


def _described(
    job: Job[FitOptions], cohort: Cohort, fit: Fit, shown: Ints, names: list[str]
) -> Iterator[pl.DataFrame]:
    """The mutations in slices. Texts are made once for each sample and channel."""
    row_of = {name: row for row, name in enumerate(fit.catalogue.samples)}
    owners = np.array([row_of.get(s, -1) for receipt in cohort.receipts for s in receipt.samples])
    starts = np.cumsum([0, *(len(receipt.samples) for receipt in cohort.receipts)])
    labels = fit.catalogue.type.labels
    samples, cells = as_cells(fit.catalogue.samples), as_cells(names)
    keys, labels_as_keys = (pl.Series(list(map(_escaped, each))) for each in (names, labels))
    samples_as_keys = pl.Series(list(map(_escaped, fit.catalogue.samples)))
    for table in stored_slices(job, cohort, "mutations.parquet"):
        rows = owners[starts[table["file"]] + table["sample"].to_numpy()]
        pairs, at = np.unique(rows * len(labels) + table["channel"].to_numpy(), return_inverse=True)
        chances = rounded(probabilities(fit, *np.divmod(pairs, len(labels)))[:, shown])
        texts = pl.Series(chances.ravel()).cast(pl.String)
        entries = keys.gather(np.tile(np.arange(len(names)), len(pairs))) + ":" + texts
        entries = entries.scatter(np.flatnonzero(chances < 0.01), None)
        yield table.with_columns(
            sample=samples.gather(rows),
            channel=pl.Series(labels).gather(table["channel"]),
            likeliest=cells.gather(chances.argmax(axis=1)[at]),
            chances=texts.reshape(chances.shape).arr.join("\t").gather(at),
            info=pl.concat_str(
                samples_as_keys.gather(rows),
                table["alt"],
                labels_as_keys.gather(table["channel"]),
                entries.reshape(chances.shape).arr.join("&", ignore_nulls=True).gather(at),
                separator="|",
            ),
        )


def attribution_files(job: Job[FitOptions], cohort: Cohort, fit: Fit) -> dict[str, bytes]:
    shown = np.flatnonzero(np.append(fit.exposures.any(axis=0), True))
    names = [[*fit.signatures.names, "unassigned"][j] for j in shown]
    header = "\t".join(["file", "sample", *_PLACE, "channel", "likeliest", *as_cells(names)])
    file_names = as_cells([receipt.name for receipt in cohort.receipts])
    vcfs = {at: each for at, each in enumerate(cohort.receipts) if each.format == "vcf"}
    notes = [pl.DataFrame(schema={"file": pl.Int32, "line": pl.Int32, "info": pl.String})]

    def lines() -> Iterator[bytes]:
        yield f"{header}\n".encode()
        for table in _described(job, cohort, fit, shown, names):
            notes.append(table.select(notes[0].columns).filter(pl.col("file").is_in(list(vcfs))))
            table = table.with_columns(
                file=file_names.gather(table["file"]), chromosome=as_cells(table["chromosome"])
            )
            columns = ["file", "sample", *_PLACE, "channel", "likeliest", "chances"]
            yield plain_tsv(table.select(columns), header=False)

    files = {"mutations.tsv.gz": bgzip(lines())}
    by_file = pl.concat(notes).partition_by("file", as_dict=True)
    places: dict[tuple[str, str], list[int]] = defaultdict(list)
    for at, receipt in vcfs.items():
        places[receipt.name, receipt.sha256] += [at] * ((at,) in by_file)
    about = _ABOUT.format(_escaped(fit.signatures.info.id))
    for upload in job.files():
        with suppress(InputError):  # It was refused when it was read.
            for file, _ in members(upload, WHOLE):
                if not (waiting := places[file.name, file.digest()]):
                    continue
                at = waiting.pop(0)
                job.progress(0.5, f"Annotating {file.name}")
                own = by_file[(at,)].group_by("line").agg(pl.col("info").str.join(","))
                name = re.sub(r"[^\w.-]", "_", stem(file.name), flags=re.ASCII)[:100]
                name += f".{at + 1}" * (f"annotated.{name.lower()}.vcf.gz" in map(str.lower, files))
                text = annotated(file, _FIELD, about, own.sort("line").iter_rows())
                files[f"annotated.{name}.vcf.gz"] = bgzip(text)
    return files
