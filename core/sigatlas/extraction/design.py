"""From options and a cohort to what is extracted: which samples, at which ranks, in which steps."""

from dataclasses import dataclass

import numpy as np

from sigatlas import limits
from sigatlas.catalogue import Catalogue
from sigatlas.channels import CLASSES
from sigatlas.errors import OptionError, SigAtlasError, listed
from sigatlas.extraction.options import ExtractOptions, parse_ranks
from sigatlas.extraction.runs import seconds_a_bootstrap
from sigatlas.kernels import Ints

MAIN, HYPERMUTATED = "main", "hypermutated"

_NEW_BY_DEFAULT = {MAIN: 12, HYPERMUTATED: 6}
_STEP_SECONDS = 0.5
_MOST_STEPS = 1_000

Task = tuple[int, int, int]
"""A group's place, a rank and a bootstrap."""


@dataclass(frozen=True)
class Group:
    """Samples that are extracted together."""

    name: str
    rows: list[int]
    ranks: list[int]
    asked: int | None
    """The rank to report, in place of the suggested one."""


@dataclass(frozen=True)
class Design:
    groups: list[Group]
    steps: list[list[Task]]
    seconds: float
    """A rough guess of the work, on one core."""
    warnings: list[str]
    notes: list[str]


def rank_option(group: str) -> str:
    return "rank" if group == MAIN else "hypermutated_rank"


def _ranks(options: ExtractOptions, group: str, fixed: int) -> list[int]:
    name, channels = rank_option(group), len(CLASSES[options.type].labels)
    text, asked = getattr(options, f"{name}s"), getattr(options, name)
    top = min(fixed + _NEW_BY_DEFAULT[group], limits.RANK, channels)
    if top <= fixed:
        raise OptionError(f"fixed: at most {top - 1} signatures can be held. Name fewer")
    default = [asked] if asked else list(range(fixed + 1, top + 1))
    ranks = parse_ranks(text, f"{name}s") if text else default
    if asked and asked not in ranks:
        raise OptionError(f"{name}: {asked} is not one of the ranks, {listed([text])}")
    if ranks[0] <= fixed:
        raise OptionError(
            f"{name}s: a rank counts the {fixed} fixed signatures, so start from {fixed + 1}"
        )
    if ranks[-1] > channels:
        raise OptionError(f"{name}s: {channels} channels allow a rank of {channels} at most")
    most = limits.MATCHED if options.clustering == "matching" else limits.CLUSTERED
    if (count := options.bootstraps * options.kept * ranks[-1]) > most:
        raise OptionError(
            f"rank {ranks[-1]} could have {count:,} signatures to cluster, and the limit for "
            f"{options.clustering} is {most:,}. Keep fewer runs, or use fewer bootstraps"
        )
    return ranks


def check_options(options: ExtractOptions, fixed: int) -> None:
    """All that can be refused before the files are read."""
    if fixed and options.objective == "nsnmf":
        raise OptionError("non-smooth NMF blends all signatures, so it cannot hold any fixed")
    _ranks(options, MAIN, fixed)
    if options.hypermutated:
        _stated_threshold(options.hypermutated)
        _ranks(options, HYPERMUTATED, fixed)
    elif options.hypermutated_ranks or options.hypermutated_rank:
        raise OptionError("say which samples are hypermutated, with the option hypermutated")


def _stated_threshold(text: str) -> int | None:
    if text.lower() == "auto":
        return None
    digits = text.replace(",", "")
    if not (digits.isascii() and digits.isdigit() and len(digits) <= 10 and int(digits)):
        raise OptionError(f"hypermutated: {listed([text])} is not auto, or a number of mutations")
    return int(digits)


def outlying_from(totals: Ints) -> int:
    """Tukey's upper fence on log burdens, but at least three times the median."""
    low, median, high = np.quantile(np.log(totals), [0.25, 0.5, 0.75])
    return int(np.exp(max(high + 1.5 * (high - low), median + np.log(3)))) + 1


def design(catalogue: Catalogue, options: ExtractOptions, fixed: int) -> Design:
    totals, least = catalogue.totals, options.least_mutations
    warnings, notes = [], []

    def named(rows: Ints) -> str:
        return listed([catalogue.samples[row] for row in rows])

    rows = np.flatnonzero(totals >= least)
    if len(rows) < 2:
        raise SigAtlasError(
            f"an extraction needs a cohort, and {len(rows)} of these {len(totals):,} samples have "
            f"{least:,} or more {catalogue.type.description}. Fit known signatures instead"
        )
    if len(rows) > limits.EXTRACTION_SAMPLES:
        raise SigAtlasError(
            f"an extraction takes at most {limits.EXTRACTION_SAMPLES:,} samples. Split them up"
        )
    if len(few := np.flatnonzero(totals < least)):
        notes.append(
            f"Samples with {f'under {least:,}' if least > 1 else 'no'} mutations took no part in "
            f"the extraction, and were fitted afterwards: {named(few)}."
        )

    parts = {MAIN: rows}
    threshold = _stated_threshold(options.hypermutated or "auto") or outlying_from(totals[rows])
    high, rest = rows[totals[rows] >= threshold], rows[totals[rows] < threshold]
    if options.hypermutated and len(rest) < 2:
        raise OptionError(
            f"hypermutated: under two samples have fewer than {threshold:,} mutations"
        )
    if options.hypermutated and len(high):
        parts = {MAIN: rest, HYPERMUTATED: high}
        notes.append(
            f"Samples with {threshold:,} mutations or more were extracted apart: {named(high)}."
        )
    elif options.hypermutated:
        warnings.append(f"No sample has {threshold:,} mutations, so none was extracted apart.")
    elif (share := totals[high].sum() / totals.sum()) > 0.5:
        warnings.append(
            f"{share:.0%} of the mutations are in {named(high)}, which may mask the others' "
            "signatures. The option hypermutated extracts such samples apart."
        )

    groups = []
    for name, own in parts.items():
        option, wanted = rank_option(name), _ranks(options, name, fixed)
        ranks, asked = (
            [rank for rank in wanted if rank - fixed <= len(own)],
            getattr(options, option),
        )
        why = f"{len(own):,} samples can give no more than {len(own):,} new signatures"
        if not ranks or (asked and asked not in ranks):
            raise OptionError(f"{option}s: {why}")
        if ranks != wanted and getattr(options, f"{option}s"):
            warnings.append(f"Ranks over {ranks[-1]} were not tried, as {why}.")
        groups.append(Group(name, own.tolist(), ranks, asked))
    return Design(groups, *_steps(groups, options), warnings, notes)


def _steps(groups: list[Group], options: ExtractOptions) -> tuple[list[list[Task]], float]:
    """Steps are short, as a crash loses those that were running. Ranks take turns in them, so
    that progress is even."""
    channels = len(CLASSES[options.type].labels)
    costs = {
        (place, rank, bootstrap): seconds_a_bootstrap(len(group.rows), channels, rank, options.runs)
        for bootstrap in range(options.bootstraps)
        for place, group in enumerate(groups)
        for rank in reversed(group.ranks)
    }
    total = sum(costs.values())
    if total > 3600 * limits.EXTRACTION_HOURS:
        raise OptionError(
            f"that would take about {total / 3600:,.0f} hours of one core, and the limit is "
            f"{limits.EXTRACTION_HOURS}. Ask for fewer ranks, bootstraps or runs"
        )
    steps: list[list[Task]] = []
    room = 0.0
    for task, seconds in costs.items():
        if room <= 0:
            steps.append([])
            room = max(_STEP_SECONDS, total / _MOST_STEPS)
        steps[-1].append(task)
        room -= seconds
    return steps, total
