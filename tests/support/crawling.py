"""Every address that the site links to."""

import html
import json
import re
from collections import deque
from urllib.parse import urldefrag, urljoin

_LINK = re.compile(r'<(?:a|link|script|img)\b[^>]*?(?:href|src)="([^"]*)"')
_FIGURE = re.compile(r'<script type="application/json">(.*?)</script>', re.S)


def links(path, page):
    """Those of its figures' points too."""
    traces = (t for text in _FIGURE.findall(page) for t in json.loads(text).get("data", ()))
    points = (
        each for trace in traces if trace.get("meta") == "link" for each in trace["customdata"]
    )
    for link in [*map(html.unescape, _LINK.findall(page)), *points]:
        yield urldefrag(urljoin(path, link)).url


def shape(path):
    """The same for addresses that differ only in a signature, an organ or a gene."""
    route, _, query = path.partition("?")
    route = re.sub(r"(/signatures/[^/]+|/organs)/.*", r"\1/*", route)
    values = (
        pair if pair.startswith(("type=", "set=")) else pair.partition("=")[0]
        for pair in query.split("&")
    )
    return route, *values


def crawl(client, most_alike):
    """Each response: all signatures' and organs' pages, and `most_alike` of each other shape."""
    waiting, seen, shapes = deque(["/"]), {"/"}, {}
    while waiting:
        path = waiting.popleft()
        assert path.startswith("/"), f"{path} is on another host"
        is_entry = path.startswith(("/signatures/", "/explore/organs/"))
        shapes[shape(path)] = shapes.get(shape(path), 0) + 1
        if is_entry or shapes[shape(path)] <= most_alike:
            response = client.get(path)
            yield path, response
            if response.headers.get("content-type", "").startswith("text/html"):
                found = [
                    each for each in dict.fromkeys(links(path, response.text)) if each not in seen
                ]
                seen.update(found)
                waiting += found
