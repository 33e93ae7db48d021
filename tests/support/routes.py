"""The app's route table, with a request for each route."""

import re
from dataclasses import dataclass
from urllib.parse import quote

import pytest
from fastapi.openapi.utils import get_openapi
from fastapi.routing import iter_route_contexts

from sigatlas_app import pages

on_one_stack = pytest.mark.parametrize("stack", ["embedded"], indirect=True)
"""For a walk whose answers the database plays no part in."""


def page_schema():
    """The pages as OpenAPI. The app's own leaves them out."""
    return get_openapi(title="Pages", version="0", routes=pages.router.routes)


def _is_text(schema):
    parts = schema.get("anyOf", [schema.get("items", schema)])
    return any(each.get("type") == "string" and "enum" not in each for each in parts)


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    texts: tuple[str, ...]
    """Its query parameters that take any text."""

    @property
    def takes_text(self):
        return bool(self.texts or re.search(r"{(?!analysis_id|index)", self.path))

    def url(self, text="x", **values):
        """`text` fills the path's parameters that have no value."""
        return re.sub(r"{(\w+)}", lambda m: quote(str(values.get(m[1], text)), safe=""), self.path)

    def send(self, client, text=None, **values):
        query = dict.fromkeys(self.texts if text else (), text)
        body = {"json": {"name": "x"}} if self.method == "PATCH" else {}
        url = self.url(text or "x", **values)
        return client.request(self.method, url, params=query, follow_redirects=False, **body)


def routes(app):
    described, found = app.openapi()["paths"] | page_schema()["paths"], []
    for route in iter_route_contexts(app.routes):
        for method in sorted((route.methods or {"GET"}) - {"HEAD"}):
            operation = described.get(route.path_format, {}).get(method.lower(), {})
            queries = (each for each in operation.get("parameters", ()) if each["in"] == "query")
            texts = tuple(each["name"] for each in queries if _is_text(each["schema"]))
            found.append(Route(method, route.path_format, texts))
    assert {each.path for each in found} > described.keys()
    return found
