"""The `extract` analysis: read, factorise bootstraps, cluster each rank, fit, and report."""

import json
from dataclasses import replace

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from sigatlas.analysis import catalogue as common
from sigatlas.analysis import reading
from sigatlas.analysis.cohort import read_cohort
from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output, Plan, chunk_size
from sigatlas.catalogue import Catalogue
from sigatlas.channels import CLASSES
from sigatlas.errors import listed
from sigatlas.extraction.design import MAIN, Design, check_options, design
from sigatlas.extraction.known import held, known_sets
from sigatlas.extraction.options import ExtractOptions
from sigatlas.extraction.result import SET_ID, Extraction
from sigatlas.extraction.runs import run_bootstrap
from sigatlas.extraction.solutions import Solution, summarise
from sigatlas.extraction.suggesting import fault
from sigatlas.fitting.choosing import adapt_signatures, rescaling
from sigatlas.reference.bundled import find_organ
from sigatlas.signatures import SetInfo, SignatureSet
from sigatlas.tables import from_parquet, to_parquet

__all__ = ["check", "cluster", "factorise", "fit", "gather", "load_extraction", "read", "report"]

_DESIGN = TypeAdapter(Design)
_FITS_A_SECOND = 1_000
_SMALL_SECONDS = 1


def _known(job: Job[ExtractOptions]) -> list[SignatureSet]:
    return known_sets(job.signatures, job.options, job.option_file("signatures"))


def check(job: Job[ExtractOptions]) -> Plan:
    if job.options.organ:
        find_organ(job.options.organ)
    check_options(job.options, len(held(_known(job)[0], job.options).members))
    return reading.check(job)


def gather(job: Job[ExtractOptions], chunk: int) -> Output:
    cohort, options = read_cohort(job), job.options
    adapted = [adapt_signatures(each, cohort.build, options.assay) for each in _known(job)]
    known, fixed = [each for each, _ in adapted], held(adapted[0][0], options)
    found = design(cohort.catalogue, options, len(fixed.members))
    found.notes.extend(note.replace("Signatures", "Known signatures") for note in adapted[0][1])
    if (organs := sorted(set((cohort.own_organs | cohort.sheet_organs).values())))[1:]:
        found.warnings.append(
            f"Samples of {listed(organs)} were extracted together, which can blur signatures that "
            "differ by organ. Give one organ's at a time."
        )
    own = replace(fixed, info=SetInfo(SET_ID, SET_ID, [options.type]))
    factors, _ = rescaling(own, cohort.build, options.assay)
    table = cohort.catalogue.to_frame()
    parts = list(table.iter_slices(chunk_size(len(table), _FITS_A_SECOND)))
    facts = {"factors": None if factors is None else factors.tolist(), "parts": len(parts)}
    files = {
        "design.json": _DESIGN.dump_json(found),
        "facts.json": json.dumps(facts).encode(),
        "fixed.json": fixed.to_json(),
        "known.jsonl": b"\n".join(each.to_json() for each in known),
        **{f"{group.name}.parquet": to_parquet(table[group.rows]) for group in found.groups},
        **{f"{at}.parquet": to_parquet(part) for at, part in enumerate(parts)},
    }
    is_large = found.seconds > _SMALL_SECONDS
    return Output(files, Plan(len(found.steps), large=is_large, worth_saving=is_large))


def _design(job: Job[ExtractOptions]) -> Design:
    return _DESIGN.validate_json(job.load("gather", "design.json")[0])


def _fixed(job: Job[ExtractOptions]) -> SignatureSet:
    return SignatureSet.from_json(job.load("gather", "fixed.json")[0])


def _catalogue(job: Job[ExtractOptions], name: str | int) -> Catalogue:
    table = from_parquet(job.load("gather", f"{name}.parquet"))
    return Catalogue.from_frame(CLASSES[job.options.type], table)


def _clusterings(found: Design) -> list[tuple[int, int]]:
    return [(place, rank) for place, group in enumerate(found.groups) for rank in group.ranks]


def factorise(job: Job[ExtractOptions], chunk: int) -> Output:
    found, fixed = _design(job), _fixed(job)
    tasks, tables = found.steps[chunk], list[pl.DataFrame]()
    counts = [_catalogue(job, group.name).counts for group in found.groups]
    for place, rank, bootstrap in tasks:
        runs = run_bootstrap(
            counts[place], rank, bootstrap, job.options,
            fixed=fixed.profiles if fixed.members else None,
            progress=lambda share, words: job.progress((len(tables) + share) / len(tasks), words),
        )  # fmt: skip
        tables.append(runs.with_columns(group=place))
    plan = Plan(len(_clusterings(found)), large=found.seconds > _SMALL_SECONDS)
    return Output({"runs.parquet": to_parquet(pl.concat(tables))}, plan)


def cluster(job: Job[ExtractOptions], chunk: int) -> Output:
    place, rank = _clusterings(_design(job))[chunk]
    parts = job.load("factorise", "runs.parquet")
    runs = pl.concat([pl.read_parquet(part).filter(group=place, rank=rank) for part in parts])
    solution = summarise(runs, job.options, fixed=len(_fixed(job).members), progress=job.progress)
    fits = json.loads(job.load("gather", "facts.json")[0])["parts"]
    return Output(
        {"solution.json": solution.model_dump_json().encode()}, Plan(fits, large=fits > 1)
    )


def load_extraction(job: Job[ExtractOptions]) -> Extraction:
    """Once the `cluster` stage is done."""
    known = map(SignatureSet.from_json, job.load("gather", "known.jsonl")[0].splitlines())
    factors = json.loads(job.load("gather", "facts.json")[0])["factors"]
    solutions = map(Solution.model_validate_json, job.load("cluster", "solution.json"))
    factors = None if factors is None else np.array(factors)
    return Extraction(job.options, _design(job), list(known), factors, list(solutions))


def fit(job: Job[ExtractOptions], chunk: int) -> Output:
    rows = load_extraction(job).choose().fit(_catalogue(job, chunk), job.progress)
    return Output({"fit.parquet": to_parquet(rows)})


def report(job: Job[ExtractOptions], chunk: int) -> Output:
    cohort, extraction = read_cohort(job), load_extraction(job)
    choice, rows = extraction.choose(), from_parquet(job.load("fit", "fit.parquet"))
    files = common.cohort_files(job, cohort) | extraction.tables() | choice.signature_tables()
    files |= choice.exposure_tables(cohort.catalogue, rows)
    warnings, notes, groups = list(extraction.design.warnings), list(extraction.design.notes), []
    for series, solution in zip(extraction.series, choice.solutions, strict=True):
        group, (suggested, reason, caution) = series.group, series.suggestion
        whose = "" if group.name == MAIN else "Hypermutated samples: "
        notes.append(whose + reason)
        warnings += [whose + caution] if caution else []
        if solution.rank != suggested:
            doubt = f", where {against}" if (against := fault(solution)) else ""
            notes.append(f"{whose}The results are for rank {solution.rank}, as asked{doubt}.")
        groups.append(
            {
                "name": group.name,
                "samples": len(group.rows),
                "ranks": group.ranks,
                "suggested_rank": suggested,
                "reason": reason,
                "rank": solution.rank,
            }
        )
    summary = common.summarise("extract", job, cohort) | {
        "warnings": cohort.warnings + warnings,
        "notes": cohort.notes + notes + choice.notes,
        "rank": groups[0]["rank"],
        "suggested_rank": groups[0]["suggested_rank"],
        "groups": groups,
        "signatures": {"set": SET_ID, "names": choice.signatures.names},
        "known_sets": [each.info.id for each in extraction.known],
    }
    return common.results(files, summary)
