"""The extraction's form and result, a workspace's private sets, and the comparison of cohorts."""

from collections.abc import Mapping
from typing import Annotated, Any
from urllib.parse import urlencode

import numpy as np
from fastapi import APIRouter, HTTPException, Query, Request
from fastapi.responses import Response

from sigatlas.analysis.kinds import EXTRACT
from sigatlas.catalogue import Catalogue
from sigatlas.channels import CLASSES
from sigatlas.errors import OptionError
from sigatlas.extraction import cohorts, suggesting
from sigatlas.extraction.design import rank_option
from sigatlas.extraction.result import Choice
from sigatlas.figures import cohort, extraction
from sigatlas.figures.profiles import profile
from sigatlas.reference.examples import examples_of
from sigatlas_app.api.extraction import Ranks, choice_of, compare_sets
from sigatlas_app.api.reference import Sets, Type
from sigatlas_app.dependencies import TheStore, Workspace
from sigatlas_app.pages.fields import fields
from sigatlas_app.store import Store
from sigatlas_app.store.models import Analysis
from sigatlas_app.store.results import load_result
from sigatlas_app.templating import render

router = APIRouter()


@router.get("/extract")
def form(request: Request, store: TheStore, workspace: Workspace) -> Response:
    found = fields(store, EXTRACT, workspace=workspace)
    return render(request, "extraction/form.html", fields=found, examples=examples_of(EXTRACT.name))


@router.get("/extract/sets")
def private_sets(request: Request, source: Sets) -> Response:
    sets = [source.load(info, info.types[0]) for info in source.own]
    return render(request, "extraction/sets.html", sets=sets)


@router.get("/extract/compare")
def compare(
    request: Request,
    source: Sets,
    first: Annotated[list[str], Query(alias="cohort", default_factory=list)],
    second: Annotated[list[str], Query(alias="reference", default_factory=list)],
    type_id: Type = "sbs96",
) -> Response:
    sets = (info for info in source.sets() if type_id in info.types)
    # Loading every published set would be slow. Those of organs convert to a reference set.
    likely = (info for info in sets if info.reference_set or info in source.own)
    usable = [info for info in likely if source.load(info, type_id).organ_specific]
    found, problem = None, None
    if first or second:
        try:
            found = compare_sets(source, first, second, type_id)
        except OptionError as error:
            problem = str(error)
    return render(
        request,
        "extraction/compare.html",
        status=422 if problem else 200,
        sets=usable,
        chosen={"cohort": first, "reference": second},
        query=urlencode({"cohort": first, "reference": second, "type": type_id}, doseq=True),
        classes=CLASSES,
        type_id=type_id,
        found=found,
        problem=problem,
        figure=found and extraction.organ_matches(found),
        rules=cohorts,
    )


def result_view(
    store: Store, analysis: Analysis, query: Mapping[str, str]
) -> tuple[str, dict[str, Any]]:
    """The template, and its values."""
    ranks = Ranks.parse({name: query.get(name) for name in Ranks.model_fields})
    choice, found = choice_of(store, analysis, ranks), load_result(store, analysis).cohort
    view = {"choice": choice, "ranks_query": urlencode(choice.ranks), "sample": None}
    if name := query.get("sample"):
        view |= _sample(choice, found.catalogue, name) | {"facts": found.facts_of(name)}
        return "extraction/sample.html", view
    return "extraction/result.html", view | _cohort(choice, found.catalogue)


def _cohort(choice: Choice, catalogue: Catalogue) -> dict[str, Any]:
    # A sample's fit is the same in any cohort, so only those that are drawn need one.
    rows = np.argsort(-catalogue.totals, kind="stable")[: cohort.MOST_BARS]
    shown = Catalogue(catalogue.type, [catalogue.samples[r] for r in rows], catalogue.counts[rows])
    columns = cohort.Columns(choice.as_fit(shown, choice.fit(shown)))
    bars = cohort.exposures(columns)
    for trace in bars["data"]:
        links = [f"?{urlencode(choice.ranks | {'sample': name})}" for name in columns.samples]
        trace |= {"meta": "link", "customdata": links}
    groups = []
    for series, solution in zip(choice.extraction.series, choice.solutions, strict=True):
        option = rank_option(series.group.name)
        links = [f"?{urlencode(choice.ranks | {option: rank})}" for rank in series.group.ranks]
        groups.append(
            {
                "series": series,
                "solution": solution,
                "fault": suggesting.fault(solution),
                "rows": list(zip(series.table().to_dicts(), links, strict=True)),
                "silhouettes": extraction.silhouettes(series.solutions, solution.rank, links),
                "errors": extraction.errors(series.solutions, solution.rank, links),
                "projection": extraction.projection(solution, series.names),
            }
        )
    return {
        "groups": groups,
        "is_reported": choice.ranks == choice.extraction.choose().ranks,
        "known": {each.info.id: each for each in choice.extraction.known},
        "spreads": {n: extraction.spread(catalogue.type, c) for n, c in choice.clusters.items()},
        "exposures": bars,
        "most_bars": cohort.MOST_BARS,
        "rules": suggesting,
    }


def _sample(choice: Choice, catalogue: Catalogue, name: str) -> dict[str, Any]:
    if name not in catalogue.samples:
        raise HTTPException(404, "this analysis has no sample of that name")
    own = catalogue[(row := catalogue.samples.index(name)) : row + 1]
    fit = choice.as_fit(own, choice.fit(own))
    top = max(own.counts.max(), fit.model.max(), 1)
    rows = zip(fit.signatures.names, fit.exposures[0], fit.lower[0], fit.upper[0], strict=True)
    return {
        "sample": name,
        "warnings": [],
        "own": fit,
        "rows": sorted(rows, key=lambda row: (-row[1], -row[3])),
        "figures": {
            "catalogue": profile(own.type, own.counts[0], top=top),
            "model": profile(own.type, fit.model[0], top=top),
        },
    }
