"""How soon the atlas answers, over every address that the site links to, with the packs installed.

It uses SIGATLAS_DATABASE_URL if that is set, and ../shared/mirror for the packs.
"""

import os
import time

import numpy as np

from benchmarks.published import SHARED
from benchmarks.timing import shown
from tests.support.crawling import crawl
from tests.support.server import Server, sigatlas


def rows(bench):
    yield ["Addresses", "Requests", "Median", "95th percentile", "Slowest"]
    settings = {"home": bench.folder / "atlas", "mirror": SHARED / "mirror"}
    if database := os.environ.get("SIGATLAS_DATABASE_URL"):
        settings["database_url"] = database
    for command in (
        ["migrate"],
        *(["data", "install", p] for p in ("signal", "pcawg", "knockouts")),
    ):
        sigatlas(settings, *command, check=True)
    times = {"Pages": [], "REST": []}
    with Server(settings, bench.folder / "log", [("web", "--port", "0")]) as server:
        get = server.client.get

        def timed(path):
            start, response = time.perf_counter(), get(path)
            if not path.startswith("/static/"):
                times["REST" if path.startswith("/api/") else "Pages"].append(
                    time.perf_counter() - start
                )
            return response

        server.client.get = timed
        for _ in crawl(server.client, most_alike=40):
            pass
    for name, seconds in times.items():
        yield [name, f"{len(seconds):,}", *map(shown, np.quantile(seconds, [0.5, 0.95, 1]))]
