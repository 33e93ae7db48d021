"""The REST interface."""

from typing import Any

from fastapi import APIRouter

from sigatlas_app.api import analyses, explore, extraction, reference, results, submitting
from sigatlas_app.problems import MEDIA_TYPE, Problem

PROBLEMS: dict[int | str, dict[str, Any]] = {
    "default": {
        "description": "An RFC 9457 problem document",
        "content": {MEDIA_TYPE: {"schema": Problem.model_json_schema()}},
    }
}

PREFIX = "/api/v1"

router = APIRouter(prefix=PREFIX, responses=PROBLEMS)
for _module in (submitting, analyses, results, extraction, reference, explore):
    router.include_router(_module.router)
