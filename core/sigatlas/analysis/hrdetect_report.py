"""One tumour of a finished HRDetect analysis, as REST gives it."""

import numpy as np
from pydantic import BaseModel, Field

from sigatlas.analysis.hrdetect import Scores
from sigatlas.hrdetect import model


class FeatureReport(BaseModel):
    name: str
    value: float | None
    contribution: float | None = Field(description="Its term of the log odds.")
    turning_point: float | None = Field(description="The value at which the score would be 0.7.")
    given: bool
    held_fixed: bool


class TumourReport(BaseModel):
    sample: str
    organ: str | None
    status: str
    note: str
    score: float | None
    q05: float | None
    q50: float | None
    q95: float | None
    score_min: float | None
    score_max: float | None
    call_score: bool | None
    call_interval: bool | None
    features: list[FeatureReport]
    exposures: dict[str, dict[str, float]] = Field(description="By class, the kept signatures.")
    draws: list[float]


def tumour_report(scores: Scores, sample: str) -> TumourReport:
    tumour, found = scores.detail(sample)
    numbers = np.array([found.features, model.contributions(found.features), found.turning_points])
    features = [
        FeatureReport(
            name=name, value=value, contribution=term, turning_point=turn,
            given=name in tumour.given_names, held_fixed=name in found.held_fixed,
        )
        for name, (value, term, turn) in zip(model.NAMES, numbers.T.tolist(), strict=True)
    ]  # fmt: skip
    row = scores.table.row(scores.rows[sample], named=True)
    more = {"features": features, "exposures": found.exposures, "draws": found.draws.tolist()}
    return TumourReport.model_validate(row | more)
