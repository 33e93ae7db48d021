"""The routes that follow an extraction: its other ranks, private sets, and comparing cohorts."""

from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, ConfigDict, Field

from sigatlas import limits
from sigatlas.analysis.kinds import EXTRACT
from sigatlas.channels import ClassId
from sigatlas.errors import OptionError
from sigatlas.extraction.cohorts import CohortComparison, compare_cohorts, joined, tables
from sigatlas.extraction.known import Likeness
from sigatlas.extraction.result import EXPOSURE_FILES, Choice
from sigatlas.extraction.solutions import Cluster
from sigatlas.options import Options
from sigatlas.signatures import SetInfo, SignatureSource, load_set
from sigatlas_app.api.forms import TheForm
from sigatlas_app.api.reference import Sets, Type
from sigatlas_app.api.shapes import TSV, attachment
from sigatlas_app.dependencies import Linked, Owned, TheStore, Workspace, require_done, unauthorised
from sigatlas_app.store import Store, private_sets
from sigatlas_app.store.extractions import load_choice
from sigatlas_app.store.models import Analysis
from sigatlas_app.store.results import load_result

router = APIRouter(tags=["Extraction"])

_MOST_JOINED = 50


class Ranks(Options):
    model_config = ConfigDict(defer_build=False)  # FastAPI warns of a deferred one.

    rank: int | None = Field(None, ge=1, le=limits.RANK)
    hypermutated_rank: int | None = Field(None, ge=1, le=limits.RANK)


def choice_of(store: Store, analysis: Analysis, ranks: Ranks) -> Choice:
    if analysis.kind != EXTRACT.name:
        raise HTTPException(404, "this analysis is not an extraction")
    require_done(analysis)
    return load_choice(store, analysis, ranks.rank, ranks.hypermutated_rank)


def _chosen(store: TheStore, analysis: Linked, ranks: Annotated[Ranks, Query()]) -> Choice:
    return choice_of(store, analysis, ranks)


Chosen = Annotated[Choice, Depends(_chosen)]


class NewSignature(Cluster):
    name: str
    matches: list[Likeness]


class ExtractionReport(BaseModel):
    rank: int
    hypermutated_rank: int | None = None
    signatures: list[NewSignature]


@router.get("/analyses/{analysis_id}/extraction")
def get_extraction(choice: Chosen) -> ExtractionReport:
    """The signatures of any rank that was tried. By default, the one that was reported."""
    signatures = [
        NewSignature(**dict(cluster), name=name, matches=choice.matches[name])
        for name, cluster in choice.clusters.items()
    ]
    return ExtractionReport(**choice.ranks, signatures=signatures)


@router.get("/analyses/{analysis_id}/extraction/{name}", response_class=Response)
def get_extraction_file(store: TheStore, analysis: Linked, choice: Chosen, name: str) -> Response:
    """A result file, such as `exposures.tsv`, as it would be had another rank been asked for."""
    if name in EXPOSURE_FILES:
        catalogue = load_result(store, analysis).cohort.catalogue
        files = choice.exposure_tables(catalogue, choice.fit(catalogue))
    else:
        files = choice.signature_tables()
    if name not in files:
        raise HTTPException(404, f"the files are {', '.join(sorted([*files, *EXPOSURE_FILES]))}")
    return Response(files[name], headers=attachment(name), media_type=TSV)


class NewSet(Ranks):
    name: str | None = Field(
        None, max_length=limits.NAME_LENGTH, description="By default, the analysis's and the rank."
    )


@router.post(
    "/analyses/{analysis_id}/signature-set",
    status_code=201,
    openapi_extra={
        "requestBody": {"content": {"multipart/form-data": {"schema": NewSet.model_json_schema()}}}
    },
)
def save_signature_set(
    store: TheStore, analysis: Owned, form: TheForm, ranks: Annotated[Ranks, Query()]
) -> SetInfo:
    """Save the signatures as a set of this workspace's. Its id goes in a fit's `signatures`."""
    asked = NewSet.parse(ranks.model_dump() | form.fields)
    choice = choice_of(store, analysis, asked)
    title = asked.name or f"{analysis.name[:80]}, rank {choice.ranks['rank']}"
    return private_sets.save(store, analysis.workspace_id, title, choice.for_genomes)


@router.delete("/signature-sets/{set_id}", status_code=204)
def delete_signature_set(store: TheStore, workspace: Workspace, set_id: str) -> None:
    """Remove a private set. Analyses that used it keep their own copy."""
    if workspace is None:
        raise unauthorised("send the token of the workspace that saved this set")
    if not (set_id.isprintable() and private_sets.remove(store, workspace, set_id)):
        raise HTTPException(404, "this workspace has no such set")


def compare_sets(
    source: SignatureSource, cohort: list[str], reference: list[str], type_id: ClassId
) -> CohortComparison:
    sides = [list(dict.fromkeys(side)) for side in (cohort, reference)]
    if not all(0 < len(side) <= _MOST_JOINED for side in sides):
        raise OptionError(
            f"give from 1 to {_MOST_JOINED} sets for the cohort, and for the reference"
        )
    first, second = (joined([load_set(source, each, type_id) for each in side]) for side in sides)
    return compare_cohorts(first, second)


@router.get("/cohort-comparison")
def get_cohort_comparison(
    source: Sets,
    cohort: Annotated[list[str], Query(description="Ids of sets whose signatures have organs.")],
    reference: Annotated[list[str], Query(description="Those of the cohort to match against.")],
    type_id: Type = "sbs96",
) -> CohortComparison:
    """Test whether two cohorts' signatures match by organ, as in the Signal paper's Fig. 4."""
    return compare_sets(source, cohort, reference, type_id)


Compared = Annotated[CohortComparison, Depends(get_cohort_comparison)]


@router.get("/cohort-comparison/{name}", response_class=Response)
def get_cohort_comparison_file(found: Compared, name: str) -> Response:
    """The same as tables: `organs.tsv` and `best_matches.tsv`."""
    if name not in (files := tables(found)):
        raise HTTPException(404, f"the files are {', '.join(files)}")
    return Response(files[name], headers=attachment(name), media_type=TSV)
