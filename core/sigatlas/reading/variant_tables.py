"""MAF, ICGC and plain tables to the variant table. Each row is of one sample."""

from dataclasses import replace

import numpy as np
import polars as pl

from sigatlas.channels import SMALL_CLASSES
from sigatlas.errors import InputError, listed
from sigatlas.names import stem
from sigatlas.options import CatalogueOptions
from sigatlas.reading.alleles import read_alleles
from sigatlas.reading.detecting import Detected
from sigatlas.reading.receipt import Outcome
from sigatlas.reading.table import Rows
from sigatlas.reading.variants import Builder, Columns, Variants, context_codes
from sigatlas.reference.builds import build_mentioned
from sigatlas.tables import encode

_NOT_SOMATIC = ("germline", "loh", "wildtype", "post-transcriptional")
_BUILD_NUMBERS = {"37": "GRCh37", "38": "GRCh38"}


def read_variant_table(found: Detected, options: CatalogueOptions) -> Variants:
    file = found.table.file
    builder = Builder(file, keep_filters=options.keep_filters)
    samples: dict[str, int] = {}
    builds: dict[str, None] = {}
    for rows in found.table.read(found.blocks):
        records = builder.sites(rows) | _support(rows)
        if "sample" in rows:
            records["sample"] = rows.codes("sample", samples)
        if "context" in rows:
            records["context"] = context_codes(rows["context"])
        if "status" in rows:
            codes, texts = encode(rows["status"])
            is_other = np.array([text.lower().startswith(_NOT_SOMATIC) for text in texts])
            records["outcome"][is_other[codes]] = Outcome.not_somatic
        if "build" in rows:
            names = [_BUILD_NUMBERS.get(text, text) for text in encode(rows["build"])[1][:100]]
            builds |= {build.name: None for name in names if (build := build_mentioned(name))}
        alleles = read_alleles(_with_alt(rows), inserts_before=found.format.inserts_before)
        builder.add(builder.with_alleles(records, alleles))
    if len(builds) > 1:
        problem = f"its rows are on different builds ({listed(sorted(builds))}). Split it by build"
        raise InputError(file, problem)
    columns = builder.take()
    if "vaf" in columns and "alt_reads" not in found.table.columns:
        columns["vaf"] /= 100 if (columns["vaf"] > 1).any() else 1  # It may be a percentage.
    return builder.finish(
        columns,
        format=found.format.id,
        classes=SMALL_CLASSES,
        samples=list(samples) or [stem(file)],
        names_samples=bool(samples),
        evidence=found.evidence,
        reference_text=" ".join(builds),
    )


def _with_alt(rows: Rows) -> Rows:
    """A MAF's allele is the second, unless that is the reference's or is missing."""
    if "other_alt" not in rows:
        return rows
    ref, alt, other = pl.col("ref"), pl.col("alt"), pl.col("other_alt")
    is_other = (alt == ref).fill_null(True) & other.is_not_null()
    return replace(
        rows, cells=rows.cells.with_columns(alt=pl.when(is_other).then(other).otherwise(alt))
    )


def _support(rows: Rows) -> Columns:
    """The tumour's depth and VAF, from whichever of their columns the table has."""
    roles = ("alt_reads", "ref_reads", "depth", "vaf")
    if not any(role in rows for role in roles):
        return {}
    alt, ref, depth, vaf = (
        rows.numbers(role) if role in rows else np.full(len(rows), np.nan) for role in roles
    )
    depth = np.where(np.isnan(depth), alt + ref, depth)
    with np.errstate(all="ignore"):
        if "alt_reads" in rows:
            vaf = np.where(np.isnan(alt / depth), np.where(vaf <= 1, vaf, np.nan), alt / depth)
        return {"vaf": vaf.astype(np.float32), "depth": depth.astype(np.float32)}
