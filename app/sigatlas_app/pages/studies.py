"""The studies' forms, and their results."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import Response

from sigatlas.analysis.kinds import KINDS, STUDY_KINDS
from sigatlas.analysis.study import rainfall
from sigatlas.figures import studies as figures
from sigatlas.figures.style import Figure
from sigatlas.reference.examples import examples_of
from sigatlas.studies.options import FDR
from sigatlas.tables import read_frame
from sigatlas_app.dependencies import TheStore
from sigatlas_app.pages.fields import fields
from sigatlas_app.store import Store, analyses
from sigatlas_app.store.models import Analysis
from sigatlas_app.templating import render

router = APIRouter()

_ROWS = 100
_TEXT = {"signature", "comparison", "part", "unit", "gene", "sample", "chromosome", "type"}
_FOLDS = "Each sample or pool's log2 fold change. At ±4, a part has little or none of the signature"
_STARS = "Stars mark q under 0.05, 0.01 and 0.001"


@router.get("/studies")
def index(request: Request) -> Response:
    return render(request, "studies/index.html", kinds=STUDY_KINDS)


@router.get("/studies/{name}")
def form(request: Request, store: TheStore, name: str) -> Response:
    if name not in STUDY_KINDS:
        raise HTTPException(404, f"the studies are {', '.join(STUDY_KINDS)}")
    kind = STUDY_KINDS[name]
    found, examples = fields(store, kind), examples_of(kind.name)
    return render(request, "studies/form.html", kind=kind, fields=found, examples=examples)


@dataclass(frozen=True)
class _Result:
    store: Store
    analysis: Analysis
    query: Mapping[str, str]

    def content(self, name: str) -> bytes:
        return self.store.files.read(self.analysis.results[name])

    def table(self, name: str) -> pl.DataFrame:
        content = self.content(name)
        text = _TEXT.intersection(content[: content.index(b"\n")].decode().split("\t"))
        table = read_frame(content, text=sorted(text))
        # A column with no value at all is read as text.
        return table.with_columns(pl.col(pl.String).exclude([*text, "score"]).cast(pl.Float64))

    def choice(self, key: str, choices: list[str]) -> str:
        if (chosen := self.query.get(key, choices[0])) not in choices:
            raise HTTPException(404, f"this analysis has no {key} of that name")
        return chosen


def result_view(
    store: Store, analysis: Analysis, query: Mapping[str, str], *, is_owner: bool
) -> dict[str, Any]:
    kind, result = KINDS[analysis.kind], _Result(store, analysis, query)
    assert kind.study
    view: dict[str, Any] = {"comparisons": [], "types": None, "foci": None, "chosen": None}
    if kind.study.name == "rainfall":
        view |= _rainfall(result, is_owner=is_owner)
    elif kind.reads_activities:
        tests = result.table("associations.tsv")
        view |= {"table": tests, "figures": _associations(kind.study.name, result, tests)}
    else:
        view |= _strata(kind.study.name, result)
    return view | {
        "study": kind.study,
        "summary": json.loads(result.content("result.json")),
        "sample": None,
        "most_rows": _ROWS,
        "fdr": FDR,
    }


def _strata(name: str, result: _Result) -> dict[str, Any]:
    tests = result.table("associations.tsv")
    comparisons = tests["comparison"].unique(maintain_order=True).to_list()
    chosen = result.choice("comparison", comparisons)

    def own(file: str) -> pl.DataFrame:
        return result.table(file).filter(comparison=chosen).drop("comparison")

    tests, means, is_clonal = own("associations.tsv"), own("means.tsv"), name == "clonality"
    shown = figures.worth_drawing(tests, means)
    parts = means["part"].unique(maintain_order=True).to_list()
    what = (
        "Mean weights"
        if is_clonal
        else "Mean activities, each over its mean across the parts, with standard errors"
    )
    drawn = {
        "activities": (f"{what}. {_STARS}", figures.by_part(shown, means, as_weights=is_clonal))
    }
    if name != "windows" and tests["units"].to_numpy().max() > 1:
        drawn["fold-changes"] = _FOLDS, figures.fold_changes(shown, own("activities.tsv"))
    if (types := own("types.tsv") if name == "strand" else None) is not None:
        drawn["types"] = "Substitutions on each strand", figures.by_type(types, parts)
    view = {"table": tests, "figures": drawn, "types": types, "parts_compared": parts}
    return view | {"comparisons": comparisons, "chosen": chosen}


def _associations(name: str, result: _Result, tests: pl.DataFrame) -> dict[str, tuple[str, Figure]]:
    options = result.analysis.options
    if name == "drivers":
        caption = "Each pair of a gene and a signature. The gap between the two is the load's doing"
        return {"quantiles": (caption, figures.quantiles(tests))}
    if name == "expression":
        null, gene = result.table("null.tsv"), options["gene"]
        return {
            f"genes-{at}": (
                f"{gene}'s correlation with {signature}, among all genes'",
                figures.among_genes(null.filter(signature=signature), effect, gene),
            )
            for at, (signature, effect) in enumerate(tests["signature", "effect"][:3].rows(), 1)
        }
    if not tests["q"].count():
        return {}
    caption = "Activities along the score, before any adjustment. Dark bars have q under 0.05"
    title = options.get("trait", "Hypoxia")
    return {"trend": (caption, figures.along_trait(tests, result.table("trend.tsv"), title))}


def _rainfall(result: _Result, *, is_owner: bool) -> dict[str, Any]:
    table = result.table("kataegis_by_sample.tsv")
    ranked = table.sort("foci", "mutations", descending=True, maintain_order=True)
    if not is_owner:
        return {"table": ranked, "figures": {}}
    chosen = result.choice("sample", ranked["sample"].to_list())
    job = analyses.job(result.store, result.analysis)
    own = rainfall.of_sample(job, table["sample"].to_list().index(chosen))
    caption = f"Rainfall of {chosen}"
    caption += ", thinned outside its foci" * (len(own) > figures.MOST_POINTS)
    drawn = {"rainfall": (caption, figures.rainfall(own))} if len(own) else {}
    foci = result.table("kataegis.tsv").filter(sample=chosen).drop("sample")
    return {"table": ranked, "figures": drawn, "foci": foci, "chosen": chosen}
