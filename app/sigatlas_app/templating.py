"""The Jinja environment of the pages."""

import math
from datetime import UTC, datetime
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from starlette.requests import Request
from starlette.responses import HTMLResponse

from sigatlas.figures.hrdetect import shown
from sigatlas.figures.style import colour
from sigatlas.paths import FRONTEND
from sigatlas.reading.receipt import meaning


def _number(value: float | None, style: str = ",.0f") -> str:
    return "–" if value is None or math.isnan(value) else format(value, style)


def _sentence(text: str) -> str:
    """Messages start in lower case, or with a file's name, which must keep its case."""
    first = text.split(" ", 1)[0]
    return (text[0].upper() + text[1:] if first.isalpha() else text).rstrip(".") + "."


_environment = Environment(
    loader=FileSystemLoader(FRONTEND / "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_environment.filters |= {
    "number": _number,
    "sentence": _sentence,
    "colour": colour,
    "meaning": meaning,
    "score": shown,
    "time": lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC",
}


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    page = _environment.get_template(template).render(path=request.scope["path"], **values)
    return HTMLResponse(page, status)
