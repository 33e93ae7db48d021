"""Whole jobs on simulated inputs, through the CLI, REST and the result page, on all cores."""

import fnmatch
import os
import statistics
import subprocess
import sys
import time
import zipfile
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.simulated import cohort
from benchmarks.tables import as_table, bedpe
from benchmarks.timing import shown
from sigatlas.analysis.kinds import KINDS
from tests.support.server import SIGATLAS, Server, environment, result_of

# A small parent, because a child's peak starts from the size of the process that forked it.
_MEASURE = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


def through_cli(bench, paths, options):
    flags = [
        f"--{name.replace('_', '-')}={value}" for name, value in options.items() if name != "kind"
    ]
    flags = [flag.removesuffix("=true") for flag in flags]
    command = [
        sys.executable,
        "-c",
        _MEASURE,
        *SIGATLAS,
        *options.get("kind", "fit").replace("generate", "signet-generate").split("-"),
        *paths,
        *flags,
        "--out",
        bench.folder / options.get("kind", "fit"),
    ]
    variables = environment(bench.settings)
    del variables["POLARS_MAX_THREADS"]
    seconds, peak = map(float, subprocess.check_output(command, env=variables).split())
    return seconds, peak * (1 if sys.platform == "darwin" else 1024)


def through_server(client, paths, options):
    with ExitStack() as stack:
        opened = {path: stack.enter_context(path.open("rb")) for path in set(paths)}
        files = [("files", opened[path]) for path in paths]  # Each part is read from the start.
        given = {name: path for name, path in options.items() if isinstance(path, Path)}
        files += [(name, stack.enter_context(path.open("rb"))) for name, path in given.items()]
        fields = {name: value for name, value in options.items() if name not in given}
        start = time.perf_counter()
        state = result_of(client, client.post("/api/v1/analyses", files=files, data=fields))
    assert state["status"] == "done", state
    patterns = KINDS[state["kind"]].results
    name = next(name for each in patterns for name in fnmatch.filter(state["files"], each))
    client.get(f"/api/v1/analyses/{state['id']}/files/{name}").raise_for_status()
    done = time.perf_counter()
    client.get(f"/analyses/{state['id']}").raise_for_status()
    page = time.perf_counter() - done
    client.delete(f"/api/v1/analyses/{state['id']}")
    return done - start, page


def _zipped(bench, path, copies):
    with zipfile.ZipFile(out := bench.folder / "many.zip", "w") as archive:
        for copy in range(copies):
            archive.write(path, f"T{copy}.vcf.gz")
    return out


def medians(function, repeats):
    return [
        statistics.median(values)
        for values in zip(*(function() for _ in range(repeats)), strict=True)
    ]


def rows(bench):
    yield ["Input", "Fit", "CLI", "CLI's peak memory", "REST", "Page"]
    breast, signet = {"organ": "Breast"}, {"method": "signet"}
    tumour, large = bench.vcf(5_000, True, True), bench.save("cohort.tsv", cohort(10_000).to_tsv())
    paper, each = breast | {"method": "bootstrap"}, breast | {"per-mutation": "true"}
    count = {"kind": "catalogue"}
    maf = as_table(bench.vcf(10_000_000), "MAF", 1_000)
    cases = [
        ("500 such VCFs", [tumour] * 500, breast, 1),
        ("10,000 VCFs of 200 records", [bench.vcf(200, True, True)] * 10_000, count, 1),
        ("The same in one zip", [_zipped(bench, bench.vcf(200, True, True), 10_000)], count, 1),
        ("A MAF of 10,000,000 rows and 1,000 samples", [maf], count, 1),
        ("1,000,000 indels", [bench.vcf(1_000_000, indels=True)], {"type": "id83"}, 1),
        ("20,000 rearrangements", [bedpe(bench.folder, 20_000)], {"type": "sv32"}, 3),
        ("5,000,000 records, sites only", [bench.vcf(5_000_000)], breast, 1),
        ("5,000,000 records, tumour and normal", [bench.vcf(5_000_000, True, True)], breast, 1),
        ("1,000,000 records", [bench.vcf(1_000_000)], each, 1),
        ("Catalogue of 10,000 samples", [large], paper, 1),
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
            name = "None" if options is count else name
            name += ", bootstrap" * (options is paper) + ", each mutation" * (options is each)
            yield [title, name, shown(cli), f"{peak / 1e6:,.0f} MB", shown(rest), shown(page)]
