"""Whole jobs on simulated inputs, through the CLI, REST and the result page, on all cores."""

import os
import statistics
import subprocess
import sys
import time
from contextlib import ExitStack
from functools import partial

from benchmarks.simulated import cohort
from benchmarks.timing import shown
from tests.support.server import SIGATLAS, Server, environment, result_of

# A small parent, because a child's peak starts from the size of the process that forked it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def through_cli(bench, paths, options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    command = [
        sys.executable,
        "-c",
        _MEASURE,
        *SIGATLAS,
        "fit",
        *paths,
        *flags,
        "--out",
        bench.folder / "out",
    ]
    variables = environment(bench.settings)
    del variables["POLARS_MAX_THREADS"]
    seconds, peak = map(float, subprocess.check_output(command, env=variables).split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def through_server(client, paths, options):
    with ExitStack() as stack:
        files = [("files", stack.enter_context(path.open("rb"))) for path in paths]
        start = time.perf_counter()
        state = result_of(client, client.post("/api/v1/analyses", files=files, data=options))
    client.get(f"/api/v1/analyses/{state['id']}/files/exposures.tsv").raise_for_status()
    done = time.perf_counter()
    client.get(f"/analyses/{state['id']}").raise_for_status()
    page = time.perf_counter() - done
    client.delete(f"/api/v1/analyses/{state['id']}")
    return done - start, page


def medians(function, repeats):
    return [
        statistics.median(values)
        for values in zip(*(function() for _ in range(repeats)), strict=True)
    ]


def rows(bench):
    yield ["Input", "Fit", "CLI", "CLI's peak memory", "REST", "Page"]
    breast, signet = {"organ": "Breast"}, {"method": "signet"}
    tumour, large = bench.vcf(5_000, True, True), bench.save("cohort.tsv", cohort(10_000).to_tsv())
    cases = [
        ("One tumour's VCF, 5,000 records", [tumour], breast, 9),
        ("One tumour's VCF, 5,000 records", [tumour], {}, 9),
        ("One tumour's VCF, 5,000 records", [tumour], signet, 9),
        ("500 such VCFs", [tumour] * 500, breast, 1),
        ("5,000,000 records, sites only", [bench.vcf(5_000_000)], breast, 1),
        ("5,000,000 records, tumour and normal", [bench.vcf(5_000_000, True, True)], breast, 1),
        ("Catalogue of 10,000 samples", [large], breast, 1),
        ("Catalogue of 10,000 samples", [large], {}, 1),
        ("Catalogue of 10,000 samples", [large], signet, 1),
    ]
    os.sync()  # Otherwise the server's first writes wait for the simulated genome's.
    with Server(bench.settings, bench.folder / "log") as server:
        for _ in range(20):  # until every slot is warm
            through_server(server.client, [tumour], breast)
        for title, paths, options, repeats in cases:
            rest, page = medians(partial(through_server, server.client, paths, options), repeats)
            cli, peak = medians(partial(through_cli, bench, paths, options), repeats)
            name = "SigNet" if options is signet else options.get("organ", "newest COSMIC")
            yield [title, name, shown(cli), f"{peak / 1e6:,.0f} MB", shown(rest), shown(page)]
