"""The HRD-LOH index: long stretches with one parent's copies only (Abkevich et al. 2012)."""

import polars as pl

LONGEST_UNCOUNTED = 15_000_000


def with_loh(segments: pl.DataFrame) -> pl.DataFrame:
    """Segments in whole copies and in order, with `is_loh` and `is_counted`, which the index sums.

    The columns are `sample`, `chromosome`, `start`, `end`, `major` and `minor`. As in the data
    that the model was fitted to, neighbouring segments stay apart. Only where a caller estimates
    fractions of copies, and so cuts at every small step, are those that round alike joined. So are
    bins, which show in that most rows repeat the last.
    """
    copies, place = pl.col("major", "minor"), ["sample", "chromosome"]
    is_fractional = pl.any_horizontal(copies % 1 != 0).any().over("sample")
    state = pl.col(*place, "major", "minor")
    continues = pl.all_horizontal(state == state.shift())
    continues &= pl.col("start") - pl.col("end").shift() <= 1
    is_joined = pl.col("continues") & (
        pl.col("is_fractional") | (pl.col("continues").mean().over("sample") > 0.75)
    )
    is_loh = (pl.col("minor") == 0) & (pl.col("major") > 0)
    is_whole = (pl.col("minor") == 0).all().over(place)
    return (
        segments.lazy()
        .sort(*place, "start")
        .with_columns((copies + 0.5).floor(), is_fractional=is_fractional)
        .with_columns(continues=continues.fill_null(False))
        .group_by(run=(~is_joined).cum_sum(), maintain_order=True)
        .agg(state.first(), pl.col("start").min(), pl.col("end").max())
        .drop("run")
        .with_columns(
            is_loh=is_loh,
            is_counted=is_loh & ~is_whole & (pl.col("end") - pl.col("start") > LONGEST_UNCOUNTED),
        )
        .collect()
    )
