"""Activities against a trait, or against the consensus of several scores of one (Serrano et al.
2023, Methods and Fig. 3)."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from sigatlas.errors import OptionError, SigAtlasError, listed
from sigatlas.files import Progress, no_progress
from sigatlas.kernels import Bools, Floats
from sigatlas.names import loose, split
from sigatlas.reading.detecting import find_roles
from sigatlas.studies.activities import COVARIATES, ActivityTable, Traits, codes_of, groups_of
from sigatlas.studies.findings import Findings, ranked, sentence
from sigatlas.studies.mixed import FEWEST_ACTIVE, MixedModel
from sigatlas.studies.options import FDR, NONE, ModelOptions

FEWEST_SAMPLES = 10
CONSENSUS = 2
"""The scores that must agree."""

_MOST_LEVELS = 100
_TREND_BINS = 50


@dataclass
class Design:
    """What a model adjusts for. Each array is by sample, with NaN where it is missing."""

    covariates: dict[str, Floats] = field(default_factory=dict)
    """(samples, columns) each."""
    group: tuple[str, Floats] | None = None

    @classmethod
    def of(
        cls,
        activities: ActivityTable,
        traits: Traits | None,
        options: ModelOptions,
        trait: str = "",
    ) -> "Design":
        """`trait` is the column to explain, if it is one of the table's."""
        design, asked = cls(), split(options.covariates)
        if found := groups_of(activities, traits, options.group):
            design.group = found[0], codes_of(found[1])
        if [name.lower() for name in asked] == [NONE]:
            return design
        if not traits:
            if asked:
                raise OptionError("covariates are columns of the table of samples. Give one")
            return design
        headings = [traits.find(name, "covariates") for name in asked]
        if trait in headings or (found and trait == found[0]):
            raise OptionError(f"{trait} cannot be both the trait and what is adjusted for")
        for heading in headings or traits.roles(COVARIATES).values():
            if heading != trait and (asked or traits.texts(heading).count()):
                design.covariates[heading] = _columns(traits, heading)
        return design

    def add_lacking(self, other: Traits, options: ModelOptions) -> None:
        """What was left to be found, and only a second table has."""
        if not (self.group or options.group) and (heading := other.group(None)):
            self.group = heading, codes_of(other.texts(heading))
        known = find_roles(COVARIATES, list(map(loose, self.covariates)))
        for role, heading in other.roles(COVARIATES).items():
            if not options.covariates and role not in known and other.texts(heading).count():
                self.covariates[heading] = _columns(other, heading)

    def missing(self) -> dict[str, Bools]:
        found = {name: np.isnan(values.sum(axis=1)) for name, values in self.covariates.items()}
        return found | ({self.group[0]: np.isnan(self.group[1])} if self.group else {})

    def model(self, trait: Floats, rows: Bools) -> MixedModel:
        columns = np.column_stack([np.zeros((len(rows), 0)), *self.covariates.values()])[rows]
        group = np.unique(self.group[1][rows] if self.group else rows[rows], return_inverse=True)[1]
        if self.group and 2 * (group.max() + 1) > len(group):
            raise OptionError(f"group: most samples are alone in their {self.group[0]}")
        if len(group) < columns.shape[1] + FEWEST_SAMPLES // 2:
            raise OptionError(f"{len(group)} samples are too few for so many covariates")
        return MixedModel(trait[rows], columns, group)

    def formula(self, trait: str, scale: str) -> str:
        terms = ["log2(activity + 1)" if scale == "log" else "activity", *self.covariates]
        return f"{trait} ~ " + " + ".join(
            terms + ([f"(1 | {self.group[0]})"] if self.group else [])
        )


def _columns(traits: Traits, heading: str) -> Floats:
    if traits.is_numeric(heading):
        return traits.numbers(heading)[:, None]
    codes = codes_of(traits.texts(heading))
    levels = np.unique(codes[~np.isnan(codes)])
    if not 0 < len(levels) <= _MOST_LEVELS:
        problem = f"{heading} has {len(levels):,} categories, and may have 1 to {_MOST_LEVELS}"
        raise OptionError(f"covariates: {problem}")
    return np.asarray((codes[:, None] == levels) + 0 * codes[:, None])


def associate(
    activities: ActivityTable,
    scores: dict[str, Floats],
    design: Design,
    options: ModelOptions,
    *,
    title: str,
    progress: Progress = no_progress,
) -> Findings:
    """With several `scores`, a signature needs `CONSENSUS` of them to agree on it."""
    missing = design.missing()
    is_complete = ~np.any([np.zeros(len(activities.samples), bool), *missing.values()], axis=0)
    values = np.log2(activities.values + 1) if options.scale == "log" else activities.values
    tables, used = [], np.zeros(len(values), bool)
    for done, (name, score) in enumerate(scores.items()):
        progress(done / len(scores), f"Fitting the models of {name}")
        rows = is_complete & np.isfinite(score)
        if rows.sum() < FEWEST_SAMPLES:
            lacking = [each for each, lacks in missing.items() if lacks[np.isfinite(score)].any()]
            also = f" with {listed(lacking)}" * bool(lacking)
            raise SigAtlasError(
                f"{rows.sum()} samples have activities and {name}{also}, and a model needs "
                f"{FEWEST_SAMPLES}"
            )
        if not np.ptp(score[rows]):
            raise SigAtlasError(f"{name} is the same in every sample")
        tests = design.model(score, rows).test(values[rows], options.seed)
        counts = {"samples": rows.sum(), "with_signature": (values[rows] > 0).sum(axis=0)}
        table = pl.DataFrame({"signature": activities.names, **tests._asdict(), **counts})
        tables.append(ranked(table).with_columns(score=pl.lit(name)))
        used |= rows
    by_score = pl.concat(tables)
    if not by_score["p"].count():
        raise SigAtlasError(f"no signature varies, and is in {FEWEST_ACTIVE} of the samples")
    tests_table = consensus(by_score) if len(scores) > 1 else by_score.drop("score")
    answer = sentence(tests_table, f"higher with {title}", f"lower with {title}", f"with {title}")
    found = Findings(answer, {"associations.tsv": tests_table, "by_score.tsv": by_score})
    found.tables["trend.tsv"] = _trend(activities, scores, used)
    found.facts = {"samples": int(used.sum()), "mutations": round(activities.totals[used].sum())}
    found.notes.append(
        f"The model is {design.formula(title, options.scale)}, on {used.sum():,} of the "
        f"{len(used):,} samples. A signature in under {FEWEST_ACTIVE} of them is not tested."
    )
    has_score = np.isfinite(list(scores.values())).any(axis=0)
    if lost := {name: n for name, lacks in missing.items() if (n := (lacks & has_score).sum())}:
        counts_lost = ", ".join(f"{n:,} lack {name}" for name, n in lost.items())
        lines = found.warnings if used.sum() < 0.8 * has_score.sum() else found.notes
        lines.append(f"Samples that the model left out: {counts_lost}.")
    if 2 * has_score.sum() < len(used):
        found.warnings.append(f"Only {has_score.sum():,} of {len(used):,} samples have {title}.")
    if not design.group:
        found.notes.append("No cancer type was given, so the samples are taken to be of one.")
    return found


def consensus(by_score: pl.DataFrame) -> pl.DataFrame:
    """A signature's row is that of its second-best score in one direction, so its `q` is under a
    rate exactly when two scores agree at that rate. Where both directions have two, none stands."""
    is_up, is_called = pl.col("effect") > 0, pl.col("q") < FDR
    counted = by_score.sort("q", "p", nulls_last=True, maintain_order=True).with_columns(
        place=pl.col("q").cum_count().over("signature", is_up),
        scores_higher=(is_called & is_up).sum().over("signature"),
        scores_lower=(is_called & ~is_up).sum().over("signature"),
    )
    # With no second score in either direction, its last row stands for it.
    rows = counted.reverse().sort(
        pl.col("place") != CONSENSUS,
        pl.when(pl.col("place") == CONSENSUS).then("q"),
        maintain_order=True,
    )
    rows = rows.unique("signature", keep="first", maintain_order=True)
    is_split = pl.min_horizontal("scores_higher", "scores_lower") >= CONSENSUS
    has_none = pl.col("q").is_not_null() & (is_split | (pl.col("place") != CONSENSUS))
    verdicts = (pl.when(has_none).then(1.0).otherwise(name).alias(name) for name in "pq")
    return ranked(rows.with_columns(verdicts).drop("place"))


def _trend(activities: ActivityTable, scores: dict[str, Floats], used: Bools) -> pl.DataFrame:
    """Means in bins of the samples, sorted by the score or by the mean of the standardised ones."""
    table = np.array(list(scores.values()))[:, used]
    if len(table) > 1:
        table = (table - np.nanmean(table, axis=1)[:, None]) / np.nanstd(table, axis=1)[:, None]
    score = np.nanmean(table, axis=0)
    bins = np.array_split(np.argsort(score, kind="stable"), min(_TREND_BINS, len(score)))
    values = activities.values[used]
    return pl.DataFrame(
        {
            "signature": activities.names * len(bins),
            "bin": np.repeat(np.arange(1, len(bins) + 1), len(activities.names)),
            "samples": np.repeat([len(rows) for rows in bins], len(activities.names)),
            "score": np.repeat([score[rows].mean() for rows in bins], len(activities.names)),
            "activity": np.concatenate([values[rows].mean(axis=0) for rows in bins]),
        }
    )
