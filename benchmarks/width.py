"""Every kind of analysis through every interface, small and large, and the first job after an
install. The inputs are simulated, from a seed that nothing else uses."""

import os
import time
from dataclasses import replace
from functools import partial

from benchmarks.interfaces import medians, through_cli, through_server
from benchmarks.published import SHARED
from benchmarks.simulated import cohort
from benchmarks.timing import median_seconds, shown
from sigatlas.analysis.kinds import KINDS, STUDY_KINDS
from sigatlas.files import DATA, InputFile
from sigatlas.hrdetect.simulating import Simulator, as_files
from sigatlas.reference.examples import SIMULATED_GENOME
from sigatlas.studies import scenarios
from sigatlas_app.settings import Settings
from tests.support import studies
from tests.support.server import Server, sigatlas

SEED = 7_919


def _catalogue(samples):
    return [InputFile.of("cohort.tsv", cohort(samples).to_tsv())]


def _tumours(samples):
    simulator = Simulator(SEED)
    return as_files([simulator.tumour(f"T{n}", "Breast", n % 2) for n in range(samples)])


def _cases(bench):
    """A title, the options, what the size counts, a small and a large one, and the files."""

    def vcf(records):
        return [InputFile.at(bench.vcf(records, True, True))]

    yield "catalogue", {"kind": "catalogue"}, "records", (4_001, 1_000_003), vcf
    yield "fit", {"kind": "fit"}, "records", (4_001, 1_000_003), vcf
    for method, most in (
        ("sparse", 503),
        ("signet", 20_011),
        ("bootstrap", 5_003),
        ("fitms", 2_003),
    ):
        options = {"kind": "fit", "method": method, "organ": "Breast"}
        yield f"fit, {method}", options, "samples", (3, most), _catalogue
    yield "hrdetect", {"kind": "hrdetect", "organ": "Breast"}, "samples", (3, 1_009), _tumours
    extract = {"kind": "extract", "ranks": "2-6", "runs": 10}
    yield "extract", extract, "samples", (23, 307), _catalogue
    for name, kind in STUDY_KINDS.items():
        options = {"kind": kind.name} | studies.NEEDS.get(name, {})
        options |= {} if kind.reads_activities else {"genome": SIMULATED_GENOME}
        sizes = (101, 3_001) if kind.reads_activities else (7, 307)
        yield f"study {name}", options, "samples", sizes, partial(_scenario, name)


def _scenario(name, samples):
    return scenarios.inputs(name, samples=samples, seed=SEED)


def _row(bench, server, files, options, repeats):
    saved = [replace(f, path=f.path or bench.save(f.name, f.open().read())) for f in files]
    paths = [file.path for file in saved if file.role == DATA]
    given = options | {file.role: file.path for file in saved if file.role != DATA}
    rest = partial(through_server, server.client, paths, given)
    for _ in range(4 * (repeats > 1)):  # until every slot has loaded this kind
        rest()
    served, page = medians(rest, repeats)
    cli = medians(partial(through_cli, bench, paths, given), repeats)[0]
    own = {name: value for name, value in options.items() if name != "kind"}
    settings = Settings(**bench.settings)
    sources = settings.genomes(), settings.signatures()
    library = partial(studies.analyse, KINDS[options["kind"]], files, *sources, **own)
    seconds = median_seconds(library, repeats) if repeats > 1 else _once(library)
    return map(shown, (seconds, cli, served, page))


def _once(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def rows(bench):
    yield ["Job", "Input", "Library", "CLI", "REST", "Page"]
    bench.vcf(4_001, True, True)
    with_packs = bench.settings | {"mirror": SHARED / "mirror"}
    assert sigatlas(with_packs, "data", "install", "signal").returncode == 0  # for FitMS
    os.sync()
    with Server(bench.settings, bench.folder / "log") as server:
        for title, options, unit, sizes, make in _cases(bench):
            for size, repeats in zip(sizes, (3, 1), strict=True):
                yield [
                    title,
                    f"{size:,} {unit}",
                    *_row(bench, server, make(size), options, repeats),
                ]
        for count, repeats in ((11, 3), (50_021, 1)):
            options = {"kind": "generate", "count": count}
            yield ["generate", f"{count:,} samples", *_row(bench, server, [], options, repeats)]


def starts(bench):
    yield ["Start", "Time"]
    yield [
        "`sigatlas --help`",
        shown(median_seconds(lambda: sigatlas(bench.settings, "--help"), 9)),
    ]
    vcf = [bench.vcf(4_001, True, True)]
    with Server(bench.settings, bench.folder / "log") as server:  # It leaves the kernels compiled.
        through_server(server.client, vcf, {})
    start = time.perf_counter()
    with Server(bench.settings, bench.folder / "log") as server:
        yield ["`sigatlas serve`, until it answers", shown(time.perf_counter() - start)]
        through_server(server.client, vcf, {})
        yield ["The same, until its first fit is done", shown(time.perf_counter() - start)]
    os.environ["NUMBA_CACHE_DIR"] = str(bench.folder / "no-kernels")
    try:
        yield ["The first CLI fit after an install", shown(through_cli(bench, vcf, {})[0])]
    finally:
        del os.environ["NUMBA_CACHE_DIR"]
