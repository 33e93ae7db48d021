"""A finished extraction, at whichever of its ranks a user picks."""

from functools import lru_cache

from sigatlas.analysis.extract import load_extraction
from sigatlas.extraction.result import Choice, Extraction
from sigatlas_app.store import Store, analyses
from sigatlas_app.store.models import Analysis


def load_choice(
    store: Store, analysis: Analysis, rank: int | None, hypermutated_rank: int | None
) -> Choice:
    """The caller has found `analysis` to be a finished extraction."""
    return _choose(store, analysis.id, rank, hypermutated_rank)


@lru_cache(maxsize=8)
def _choose(store: Store, analysis_id: str, *ranks: int | None) -> Choice:
    return _load(store, analysis_id).choose(*ranks)


@lru_cache(maxsize=4)
def _load(store: Store, analysis_id: str) -> Extraction:
    analysis = analyses.find(store, analysis_id)
    if analysis is None:
        raise FileNotFoundError("the analysis was deleted")
    return load_extraction(analyses.job(store, analysis))
