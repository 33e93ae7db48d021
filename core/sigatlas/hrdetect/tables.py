"""HRDetect's results as tables with a row for each tumour, or for each organ."""

from typing import Any

import polars as pl

from sigatlas.hrdetect import model
from sigatlas.hrdetect.model import NAMES
from sigatlas.hrdetect.scoring import Assessment
from sigatlas.hrdetect.tumour import Tumour

DELETION_COUNTS = ["del.mh.count", "del.rep.count", "del.none.count"]
RULES = {
    "call_interval": f"The whole interval is over {model.INTERVAL_CALL}",
    "call_score": f"The score is over {model.SCORE_CALL}",
    "refsig3_rich": f"RefSig3 has {model.RICH_IN_SNV3:,} mutations or more",
    "refsig3_present": "RefSig3 is present",
}
"""The four ways to call deficiency that Degasperi et al. 2020 compare in Fig. 7d."""

_SCHEMA = {
    "sample": pl.String,
    **dict.fromkeys([*NAMES, "score", "q05", "q95"], pl.Float64),
    "status": pl.String,
    **dict.fromkeys(["score_min", "score_max", "q50"], pl.Float64),
    **dict.fromkeys(DELETION_COUNTS, pl.Int64),
    **dict.fromkeys(["organ", "given", "held_fixed", "note"], pl.String),
    **dict.fromkeys(["fitted_substitutions", "fitted_rearrangements"], pl.Boolean),
}


def row(tumour: Tumour, found: Assessment) -> tuple[Any, ...]:
    q05, q50, q95 = found.quantiles.tolist()
    deletions = tumour.deletions if tumour.needs("del.mh.prop") else None
    return (
        tumour.name, *found.features.tolist(), found.score, q05, q95, found.status,
        *found.bounds.tolist(), q50, *(deletions or (None,) * 3), tumour.organ,
        ",".join(tumour.given_names), ",".join(found.held_fixed), " ".join(found.notes),
        "sbs96" in found.exposures, "sv32" in found.exposures,
    )  # fmt: skip


def scores(rows: list[tuple[Any, ...]]) -> pl.DataFrame:
    table = pl.DataFrame(rows, _SCHEMA, orient="row").fill_nan(None)
    table.insert_column(14, (pl.col("score") > model.SCORE_CALL).alias("call_score"))
    return table.insert_column(15, (pl.col("q05") > model.INTERVAL_CALL).alias("call_interval"))


def for_users(table: pl.DataFrame) -> pl.DataFrame:
    table = table.select(pl.exclude("^fitted_.*$"))
    return table.with_columns(pl.col(pl.Float64).round_sig_figs(10))


def contributions(table: pl.DataFrame) -> pl.DataFrame:
    """They sum to the log odds of the score."""
    terms = pl.DataFrame(model.contributions(table[NAMES].to_numpy()), NAMES, orient="row")
    return table.select("sample", intercept=model.INTERCEPT).hstack(terms.fill_nan(None))


def calls_by_organ(table: pl.DataFrame) -> pl.DataFrame:
    """Of the tumours with a score, how many each of `RULES` calls."""
    return (
        table.filter(pl.col("score").is_not_null())
        .with_columns(
            pl.col("organ").fill_null("Unknown"),
            refsig3_rich=pl.col("SNV3") >= model.RICH_IN_SNV3,
            refsig3_present=pl.col("SNV3") > 0,
        )
        .group_by("organ")
        .agg(pl.len().alias("tumours"), pl.col(*RULES).sum())
        .sort(-(pl.col("call_score") / pl.col("tumours")), "organ")
    )
