"""Many workers, many visitors, and one very large upload."""

import gzip
import random
import re
import statistics
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import count
from pathlib import Path

import httpx2

from benchmarks.operations import jobs
from benchmarks.operations.auditing import Outcome
from benchmarks.operations.deployment import Deployment
from benchmarks.operations.services import MissingError
from benchmarks.timing import shown
from tests.support.server import result_of, until

PARTS = ("workers", "visitors", "cohort")
COHORT = Path(__file__).parents[3] / "shared/data/cohorts/catalogues_SBS96_GEL_ICGC_Hartwig.tsv.gz"

_PAGES = [
    "/", "/analyse", "/analyses", "/signatures", "/signatures/cosmic-3.1/SBS3", "/explore",
    "/signatures/signal-2020/Breast_K", "/explore/organs/Breast", "/explore/network",
    "/explore/search?q=APOBEC", "/hrdetect", "/extract", "/data", "/api/v1/signature-sets",
]  # fmt: skip


def _timed(function, *arguments):
    start = time.perf_counter()
    return function(*arguments), time.perf_counter() - start


def _done(client, job):
    state = result_of(client, job.submit(client))
    assert state["status"] == "done", state
    return state


def _open(client, path):
    return client.get(path).raise_for_status()


def workers(deployment):
    """One cohort on one worker, and then on two. Each has one slot."""
    client, job, runs = deployment.client, jobs.cohort(3_200), []
    for _ in range(2):
        deployment.add_worker("large")
        deployment.wait_until_idle()
        state, seconds = _timed(_done, client, job)
        runs.append((Outcome.of(client, state), seconds))
    (first, one), (second, two) = runs
    return {
        "3,200 samples on one worker": shown(one),
        "On two": shown(two),
        "Speed-up": f"{one / two:.2f}×",
        "Identical files": f"{len(first.hashes.items() & second.hashes.items())} of "
        f"{len(first.hashes)}",
    }, ["1.7 times as fast"] * (one < 1.7 * two) + ["identical results"] * (first != second)


def beside_large_work(deployment):
    """One tumour's fit, from its upload to its exposures, while every large slot is busy."""
    client, figures, breaches = deployment.client, {}, []
    large = {
        "a cohort": jobs.cohort(10_000),
        "an extraction": jobs.cohort(1_000, kind="extract", ranks="8-12"),
    }

    def fit(job):
        _open(client, f"{jobs.ANALYSES}/{_done(client, job)['id']}/files/exposures.tsv")

    for title, job in large.items():
        response = job.submit(client)
        steps = f"SELECT id FROM steps WHERE analysis_id = '{response.json()['id']}' AND stage = 2"
        until(lambda steps=steps: deployment.rows(f"{steps} AND status = 'running'"))
        times = [_timed(fit, jobs.tumour(seed))[1] for seed in range(15)]
        state = client.post(f"{response.headers['Location']}/cancel").json()
        assert state["status"] == "cancelled", "the large job ended too soon"
        figures[f"One tumour beside {title}"] = _spread(times)
        breaches += [f"one tumour in 2 s beside {title}"] * (max(times) >= 2)
    return figures, breaches


def _spread(times):
    return f"median {shown(statistics.median(times))}, slowest {shown(max(times))}"


def visitors(deployment, people=50, uploads=2):
    """Each browses, uploads, waits, and opens its results, with no pause between requests."""
    times, errors, mix = defaultdict(list), Counter(), jobs.small_mix(people * uploads)

    def visit(person):
        rng = random.Random(person)
        with deployment.visitor() as client:
            for job in mix[person::people]:
                try:
                    for path in rng.sample(_PAGES, 4):
                        times["Pages"].append(_timed(_open, client, path)[1])
                    state, seconds = _timed(_done, client, job)
                    times["Uploads, until done"].append(seconds)
                    result = f"/analyses/{state['id']}"
                    for path in (result, f"/api/v1{result}/files/result.json"):
                        times["Results"].append(_timed(_open, client, path)[1])
                except (httpx2.HTTPError, AssertionError) as error:
                    errors[repr(error)[:200]] += 1

    with ThreadPoolExecutor(people) as pool:
        list(pool.map(visit, range(people)))
    figures = {f"{name} ({len(each)})": _spread(each) for name, each in times.items()}
    return figures | {f"Errors seen by {people} visitors": errors.total()}, list(errors.elements())


def _peaks(deployment):
    """The most memory that any process of each role has held, in bytes."""
    peaks = Counter()
    for role, process in deployment.processes():
        kilobytes = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{process.pid}/status").read_text())
        peaks[role] = max(peaks[role], 1024 * int(kilobytes[1]))
    return peaks


def cohort(deployment, method, copies):
    """The real catalogues, each `copies` times under new names."""
    if not COHORT.exists():
        raise MissingError(f"../shared lacks {COHORT.name}")
    header, *lines = gzip.decompress(COHORT.read_bytes()).splitlines(keepends=True)
    first = lines[0].split(b"\t")[0].decode()
    lines = [b"copy" * copy + line for copy in range(copies) for line in lines]
    job = jobs.Job({COHORT.name: gzip.compress(b"".join([header, *lines]), 1)}, {"method": method})
    client, before = deployment.client, deployment.processes()
    start, place = time.perf_counter(), job.submit(client).raise_for_status().headers["Location"]
    while (state := client.get(f"{place}?wait=60").json())["status"] in jobs.ACTIVE:
        pass
    seconds = time.perf_counter() - start
    assert state["status"] == "done", state
    page, sample = (
        _timed(_open, client, f"/analyses/{state['id']}{query}")[1]
        for query in ("", f"?sample={first}")
    )
    peaks = _peaks(deployment)
    breaches = ["a page in 1 s"] * (page >= 1) + ["2 GB"] * (peaks.most_common()[0][1] > 2e9)
    figures = {
        f"{len(lines):,} samples with {method}, from upload to done": shown(seconds),
        "The first opening of its page": shown(page),
        "The first opening of a sample's page": shown(sample),
        "Peak memory": ", ".join(f"{role} {peak / 1e6:,.0f} MB" for role, peak in peaks.items()),
    }
    return figures, breaches + ["no process died"] * (deployment.processes() != before), seconds


def run(folder, stacks, parts, method, tenfold):
    """Tables, each with its title, its figures and the targets that it missed."""
    numbers = count()

    @contextmanager
    def fresh(stack, **options):
        (own := folder / f"{next(numbers)}-{stack}").mkdir()
        with Deployment(stack, own, **options) as deployment:
            deployment.wait_until_idle()
            yield deployment

    if "workers" in parts and "production" in stacks:
        with fresh("production", workers=0, s3=True) as deployment:
            yield "workers with S3", *workers(deployment)
    for stack in stacks if "visitors" in parts else ():
        with fresh(stack) as deployment:
            yield f"{stack}: small beside large", *beside_large_work(deployment)
            yield f"{stack}: visitors", *visitors(deployment)
    if "cohort" in parts:
        with fresh(stacks[0]) as deployment:
            figures, breaches, once = cohort(deployment, method, 1)
        yield f"{stacks[0]}: one upload", figures, breaches + ["two minutes"] * (once >= 120)
    if "cohort" in parts and tenfold:
        with fresh(stacks[0]) as deployment:
            figures, breaches, seconds = cohort(deployment, method, 10)
        figures["Growth in time"] = f"{seconds / once:.1f}×"
        yield "ten times that", figures, breaches + ["twelvefold time"] * (seconds > 12 * once)
