"""The `hrdetect` analysis: read, gather each tumour's evidence, score them, and report."""

import json
from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property

import polars as pl
from pydantic import TypeAdapter

from sigatlas.analysis import catalogue as common
from sigatlas.analysis import reading
from sigatlas.analysis.cohort import Cohort, read_cohort
from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output, Plan, chunk_size
from sigatlas.analysis.tumours import features_of, gather_tumours, segments_of
from sigatlas.errors import OptionError, SigAtlasError, listed
from sigatlas.hrdetect import tables
from sigatlas.hrdetect.model import NAMES
from sigatlas.hrdetect.scoring import Assessment, assess
from sigatlas.hrdetect.signatures import Panels, choose_panels
from sigatlas.hrdetect.tumour import Tumour
from sigatlas.options import HrdetectOptions
from sigatlas.reference.builds import build_named
from sigatlas.reference.bundled import find_organ
from sigatlas.tables import frame_tsv, from_parquet, to_parquet

__all__ = ["Scores", "check", "gather", "load_scores", "read", "report", "score"]

RESEARCH_ONLY = "HRDetect is for research, not for diagnosis."

_TUMOURS = TypeAdapter(list[Tumour])
_REPLICATES_A_SECOND = 40_000


def check(job: Job[HrdetectOptions]) -> Plan:
    options = job.options
    if options.assay != "genome":
        raise OptionError("HRDetect was made for whole genomes, and cannot score exomes or panels")
    if (build := build_named(options.genome or "")) and build.species != "human":
        raise OptionError(
            f"HRDetect was made for human tumours, and {build.name} is {build.species}"
        )
    if options.organ:
        find_organ(options.organ)
    if not (options.features or job.files()):
        raise OptionError(
            "give a tumour's substitutions, indels, rearrangements and copy number, or a table of "
            "features"
        )
    table = features_of(job)
    plan = reading.check(job) if job.files() else Plan()
    return replace(plan, large=plan.large or bool(table and len(table.samples) > 10_000))


def gather(job: Job[HrdetectOptions], chunk: int) -> Output:
    cohort, features = read_cohort(job), features_of(job)
    tumours, warnings = gather_tumours(job, cohort, features)
    notes = []
    if features and features.ignored:
        notes.append(f"Of the table of features, {listed(features.used, most=12)} were read.")
    reading.check_samples(len(tumours))
    organs = {each.organ for each in tumours if each.substitutions or each.rearrangements}
    panels = choose_panels(job.signatures, organs, cohort.build) if organs else {}
    rate = max(_REPLICATES_A_SECOND // job.options.bootstraps, 1)
    size = chunk_size(len(tumours), rate)
    starts = range(0, len(tumours), size)
    parts = {f"{at // size}.json": _TUMOURS.dump_json(tumours[at : at + size]) for at in starts}
    shared = {
        "panels.json": {organ or "": each.to_json() for organ, each in panels.items()},
        "facts.json": {"chunk_size": size, "warnings": warnings, "notes": notes},
    }
    parts |= {name: json.dumps(value, sort_keys=True).encode() for name, value in shared.items()}
    return Output(parts, Plan(len(starts), large=len(tumours) > rate))


def _panels(job: Job[HrdetectOptions]) -> dict[str | None, Panels]:
    stored = json.loads(job.load("gather", "panels.json")[0])
    return {organ or None: Panels.from_json(text) for organ, text in stored.items()}


def _tumours(job: Job[HrdetectOptions], chunk: int) -> list[Tumour]:
    return _TUMOURS.validate_json(job.load("gather", f"{chunk}.json")[0])


def score(job: Job[HrdetectOptions], chunk: int) -> Output:
    panels, tumours, rows = _panels(job), _tumours(job, chunk), []
    for done, tumour in enumerate(tumours):
        job.progress(done / len(tumours), "Scoring tumours")
        rows.append(tables.row(tumour, assess(tumour, panels.get(tumour.organ), job.options)))
    return Output({"scores.parquet": to_parquet(tables.scores(rows))})


@dataclass(frozen=True)
class Scores:
    """A finished analysis. One tumour's draws are made again when they are asked for."""

    job: Job[HrdetectOptions]
    cohort: Cohort
    table: pl.DataFrame
    panels: dict[str | None, Panels]
    chunk_size: int
    warnings: list[str]
    notes: list[str]

    @cached_property
    def rows(self) -> dict[str, int]:
        return {name: row for row, name in enumerate(self.table["sample"])}

    @cached_property
    def segments(self) -> pl.DataFrame | None:
        return segments_of(self.job, self.cohort)

    def detail(self, sample: str) -> tuple[Tumour, Assessment]:
        chunk, at = divmod(self.rows[sample], self.chunk_size)
        tumour = _tumours(self.job, chunk)[at]
        return tumour, assess(tumour, self.panels.get(tumour.organ), self.job.options)


def load_scores(job: Job[HrdetectOptions], cohort: Cohort) -> Scores:
    table = from_parquet(job.load("score", "scores.parquet"))
    facts = json.loads(job.load("gather", "facts.json")[0])
    return Scores(job, cohort, table, _panels(job), **facts)


def report(job: Job[HrdetectOptions], chunk: int) -> Output:
    cohort = read_cohort(job)
    scores = load_scores(job, cohort)
    table, statuses = scores.table, Counter(scores.table["status"])
    if statuses["refused"] == len(table):
        others = f" (all {len(table):,} tumours were refused)" * (len(table) > 1)
        raise SigAtlasError(f"{table['sample'][0]} cannot be scored{others}. {table['note'][0]}")
    files = (common.cohort_files(job, cohort) if cohort.receipts else {}) | {
        "hrdetect.tsv": frame_tsv(tables.for_users(table)),
        "contributions.tsv": frame_tsv(tables.for_users(tables.contributions(table))),
        "calls_by_organ.tsv": frame_tsv(tables.calls_by_organ(table)),
    }
    summary = common.summarise("hrdetect", job, cohort) | {
        "warnings": cohort.warnings + scores.warnings + _warnings(scores),
        "notes": [*cohort.notes, *_notes(scores), *scores.notes, RESEARCH_ONLY],
        "samples": len(table),
        "statuses": dict(sorted(statuses.items())),
        "calls": {name: table[name].sum() for name in ("call_score", "call_interval")},
        "signatures": _signatures(scores),
    }
    return common.results(files, summary)


def _warnings(scores: Scores) -> list[str]:
    """The commonest of the tumours' notes."""
    noted = scores.table.filter(pl.col("note") != "")
    alike = noted.group_by("note", maintain_order=True).agg("sample")
    alike = alike.sort(pl.col("sample").list.len(), descending=True, maintain_order=True)
    found = [f"{listed(samples)}: {note}" for note, samples in alike.head(5).iter_rows()]
    if len(alike) > 5:
        found.append(f"hrdetect.tsv has a note on {len(noted):,} tumours in all.")
    if (scores.table["status"] == "incomplete").sum() > 1 and len(scores.cohort.receipts) > 1:
        found.append(
            "If files of one tumour were kept apart, join them with a sample sheet or the option "
            "one_tumour."
        )
    return found


def _signatures(scores: Scores) -> list[dict[str, object]]:
    return [
        {
            "organ": organ,
            "type": panel.signatures.type.id,
            "set": panel.signatures.info.id,
            "names": panel.signatures.names,
            "citation": panel.signatures.info.citation,
        }
        for organ, panels in scores.panels.items()
        for panel in panels
    ]


def _notes(scores: Scores) -> list[str]:
    found = []
    for kind in Panels._fields:
        fitted = scores.table.filter(pl.col(f"fitted_{kind}"))["organ"].unique().sort()
        if words := dict.fromkeys(getattr(scores.panels[organ], kind).words for organ in fitted):
            found.append(f"{kind.capitalize()} were fitted with {'; '.join(words)}.")
    fixed = ",".join(scores.table["held_fixed"].unique()).split(",")
    if names := [name for name in NAMES if name in fixed]:
        found.append(
            "These given features were held fixed in the draws, so intervals leave out their "
            f"uncertainty: {', '.join(names)}."
        )
    return found
