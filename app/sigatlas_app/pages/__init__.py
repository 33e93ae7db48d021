"""The site. Pages only read: their forms send to the REST interface."""

from fastapi import APIRouter

from sigatlas_app.pages import analyses, entry, hrdetect, signatures

router = APIRouter()
for _module in (entry, analyses, hrdetect, signatures):
    router.include_router(_module.router)
