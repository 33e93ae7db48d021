"""The distances between a tumour's substitutions, and its foci of kataegis."""

import re

import numpy as np
import polars as pl

from sigatlas.channels import SBS96
from sigatlas.classifying.kataegis import foci
from sigatlas.tables import encode

_APOBEC = [at for at, label in enumerate(SBS96.labels) if re.match(r"T\[C>[GT]", label)]


def chromosome_order(name: str) -> tuple[bool, int, str]:
    return not name.isdigit(), len(name) * name.isdigit(), name


def distances(loci: pl.DataFrame) -> pl.DataFrame:
    """The substitutions in order, each with its `distance` from the last, and any `focus`, which
    is numbered from 1 in its sample."""
    codes, names = encode(loci["chromosome"])
    rank = np.argsort(sorted(range(len(names)), key=lambda at: chromosome_order(names[at])))
    table = loci.select("sample", "chromosome", "position", "channel", rank=rank[codes])
    table = table.sort("sample", "rank", "position", "channel")
    found = pl.lit(foci(*(table[name].to_numpy() for name in ("sample", "rank", "position"))))
    is_same = (pl.col("sample").diff() == 0) & (pl.col("rank").diff() == 0)
    table = table.with_columns(
        distance=pl.when(is_same).then(pl.col("position").diff()),
        focus=pl.when(found >= 0).then(found),
    )
    return table.with_columns(pl.col("focus") - pl.col("focus").min().over("sample") + 1).drop(
        "rank"
    )


def summaries(table: pl.DataFrame, samples: pl.Series) -> tuple[pl.DataFrame, pl.DataFrame]:
    """A row for each focus, and one for each sample."""
    inside, position = table.drop_nulls("focus"), pl.col("position")
    by_focus = inside.group_by("sample", "focus", maintain_order=True).agg(
        pl.col("chromosome").first(),
        start=position.min(),
        end=position.max(),
        mutations=pl.len(),
        mean_distance=(position.max() - position.min()) / (pl.len() - 1),
        apobec_share=pl.col("channel").is_in(_APOBEC).mean(),
    )
    counted = {"mutations": table, "foci": by_focus, "in_foci": inside}
    counts = {
        k: np.bincount(v["sample"].to_numpy(), minlength=len(samples)) for k, v in counted.items()
    }
    by_sample = pl.DataFrame({"sample": samples, **counts})
    return by_focus.with_columns(sample=samples.gather(by_focus["sample"])), by_sample
