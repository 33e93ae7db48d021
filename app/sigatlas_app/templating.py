"""The Jinja environment of the pages."""

import math
from collections.abc import Iterable
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup
from starlette.requests import Request
from starlette.responses import HTMLResponse

from sigatlas.atlas.shapes import signature_path
from sigatlas.channels import CLASSES
from sigatlas.figures.hrdetect import shown
from sigatlas.figures.profiles import sketch
from sigatlas.figures.style import colour, organ_colour
from sigatlas.paths import FRONTEND
from sigatlas.reading.receipt import meaning


def _number(value: float | None, style: str = ",.0f") -> str:
    return "–" if value is None or math.isnan(value) else format(value, style)


def _sentence(text: str) -> str:
    """Messages start in lower case, or with a file's name, which must keep its case."""
    first = text.split(" ", 1)[0]
    return (text[0].upper() + text[1:] if first.isalpha() else text).rstrip(".") + "."


@lru_cache(maxsize=4_096)
def _drawn(type_id: str, values: tuple[float, ...]) -> Markup:
    paths = sketch(CLASSES[type_id], list(values)).items()
    lines = "".join(f'<path stroke="{shade}" d="{outline}"/>' for shade, outline in paths)
    box = f'viewBox="0 0 {len(values)} 40" preserveAspectRatio="none"'
    return Markup(f'<svg class="sketch" {box} aria-hidden="true">{lines}</svg>')


def _sketch(type_id: str, values: Iterable[float]) -> Markup:
    return _drawn(type_id, tuple(values))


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
    "organ_colour": organ_colour,
    "zip": zip,
    "meaning": meaning,
    "score": shown,
    "time": lambda seconds: f"{datetime.fromtimestamp(seconds, UTC):%Y-%m-%d %H:%M} UTC",
}
_environment.globals |= {"signature_path": signature_path, "sketch": _sketch}


def fill(template: str, **values: Any) -> str:
    return _environment.get_template(template).render(**values)


def render(request: Request, template: str, *, status: int = 200, **values: Any) -> HTMLResponse:
    return HTMLResponse(fill(template, path=request.scope["path"], **values), status)
