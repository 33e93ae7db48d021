"""The site. Pages only read: their forms send to the REST interface."""

from fastapi import APIRouter

from sigatlas_app.pages import analyses, entry, explore, extraction, hrdetect, signatures, studies

router = APIRouter()
for _module in (entry, analyses, hrdetect, extraction, studies, signatures, explore):
    router.include_router(_module.router)
