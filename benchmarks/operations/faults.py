"""Kill every part of a deployment while it works, and fill its disk."""

import random
import signal
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.operations import auditing, jobs
from benchmarks.operations.auditing import Audit, Outcome
from benchmarks.operations.deployment import Deployment
from benchmarks.operations.disk import fill, small_disk
from benchmarks.operations.services import kill
from tests.support.server import result_of, until

LEASE_SECONDS = 3
CRASHING = {"PYTHONPATH": str(Path(__file__).with_name("crashing"))}

_GAP_SECONDS = 3.5
"""Between faults, on average."""
_FULL_SECONDS = 1.5 * LEASE_SECONDS
_PATIENCE_SECONDS = 90
"""With no new result for so long, the rest count as lost."""
_VICTIMS = {
    "embedded": ["slot", "Celery", "web", "slot"],
    "production": ["slot", "Celery", "worker", "web", "Redis", "PostgreSQL"],
}


def undisturbed(client, mix):
    return [Outcome.of(client, result_of(client, each)) for each in [j.submit(client) for j in mix]]


class Storm:
    """Faults in a seeded order and at seeded times. Like an init system, it starts whatever is not
    running, once its time down is over."""

    def __init__(self, deployment, seed, longest_down=1.5 * LEASE_SECONDS):
        self.deployment, self.rng, self.longest_down = deployment, random.Random(seed), longest_down
        self.dealt, self._back_at = Counter(), {}

    def plan(self, rounds):
        faults = [victim for _ in range(rounds) for victim in _VICTIMS[self.deployment.stack]]
        faults += ["full disk"] * self.deployment.disk.is_mount()
        self.rng.shuffle(faults)
        return [(fault, self.rng.uniform(0, 2 * _GAP_SECONDS)) for fault in faults]

    def pause(self, seconds):
        end = time.monotonic() + seconds
        while (now := time.monotonic()) < end:
            for service in self.deployment.services.values():
                if not service.is_running and now >= self._back_at.get(service, 0):
                    service.start()
                    self._back_at[service] = now + 1
            time.sleep(0.05)

    def _targets(self, fault):
        if fault in ("slot", "Celery"):
            return [process for role, process in self.deployment.processes() if role == fault]
        named = self.deployment.services.items()
        return [each for name, each in named if name.startswith(fault) and each.is_running]

    def deal(self, fault):
        choice, down = self.rng.random(), self.rng.uniform(0, self.longest_down)
        self.dealt[fault] += 1
        if fault == "full disk":
            for _ in range(int(_FULL_SECONDS * 10)):  # Clearing up after a failure frees some.
                ballast = fill(self.deployment.disk)
                self.pause(0.1)
            return ballast.unlink()
        targets = until(lambda: self.pause(0.05) or self._targets(fault))
        target = targets[int(choice * len(targets))]
        self._back_at[target] = time.monotonic() + down
        return kill([target]) if fault in ("slot", "Celery") else target.kill()


def _endure(storm, plan, mix, audit):
    """Gives how many faults met unfinished jobs, and the seconds from the last until none was."""
    client, waiting, released, deadline = audit.client, list(enumerate(mix)), [], [float("inf")]

    def upload():
        while waiting and time.monotonic() < deadline[0]:
            place, job = waiting[0]
            send = partial(job.submit, client, name=place)
            if place < len(released) and (response := audit.request(send, 202)):
                audit.accepted.add(response.json()["id"])
                waiting.pop(0)
            else:
                time.sleep(0.1)

    def watch():
        while (waiting or audit.unsettled) and time.monotonic() < deadline[0]:
            audit.look()
            time.sleep(0.3)

    with ThreadPoolExecutor(2) as pool:
        tasks, busy = [pool.submit(upload), pool.submit(watch)], 0
        try:
            for turn, (fault, gap) in enumerate(plan, 1):
                # Each fault's share of the jobs is let go shortly before it, so it meets work.
                storm.pause(gap - (lead := min(gap, storm.rng.uniform(0.2, 1))))
                released[:] = mix[: len(mix) * turn // len(plan)]
                storm.pause(lead)
                busy += bool(audit.unsettled)
                storm.deal(fault)
            calm, seen = time.monotonic(), None
            while not all(task.done() for task in tasks):
                if seen != (seen := (len(waiting), len(audit.verified))):
                    deadline[0] = time.monotonic() + _PATIENCE_SECONDS
                storm.pause(0.2)
        finally:
            deadline[0] = 0
        for task in tasks:
            task.result()
    audit.breaches += [f"{len(waiting)} jobs were never accepted"] * bool(waiting)
    return busy, time.monotonic() - calm


def weather(storm, plan, mix, expected):
    """Upload `mix` through a storm. Gives figures and breaches, as do the next two."""
    deployment, client = storm.deployment, storm.deployment.client
    result_of(client, jobs.tumour(0).submit(client))  # The client now has a workspace.
    audit = Audit(client, expected)
    with auditing.noting_endings(deployment.database):
        busy, settling = _endure(storm, plan, mix, audit)
        until(lambda: storm.pause(0.1) or all(s.is_running for s in deployment.services.values()))
        for service in deployment.services.values():
            service.wait_until_ready()
        reasons = audit.conclude(deployment.database)
    chunked = deployment.rows("SELECT analysis_id FROM steps WHERE chunk = 1")
    statuses = Counter(state["status"] for state in audit.states.values())
    return {
        "Faults": _tally(storm.dealt),
        "Faults while a job was unfinished": f"{busy} of {len(plan)}",
        "Jobs accepted": len(audit.states),
        "Of several chunks": len(audit.states.keys() & {key for (key,) in chunked}),
        "Done": statuses["done"],
        "Failed, as when undisturbed": statuses["failed"] - reasons.total(),
        "Failed by a fault": _tally(reasons),
        "Steps run again": deployment.rows("SELECT count(*) FROM steps WHERE attempt > 1")[0][0],
        "Files fetched and hashed": audit.downloads,
        "Requests turned away": _tally(audit.refusals),
        "From the last fault to the last result": f"{settling:.0f} s",
    }, audit.breaches


def _tally(counter):
    return "; ".join(f"{name}: {times}" for name, times in sorted(counter.items())) or "0"


def _steps(deployment, response, column):
    query = f"SELECT {column} FROM steps WHERE analysis_id = '{response.json()['id']}'"
    return [value for (value,) in deployment.rows(f"{query} ORDER BY id")]


def crash(deployment):
    """An input kills its worker, while a cohort keeps the other slots at work."""
    client = deployment.client
    neighbour = jobs.cohort(2_000, bootstraps=2_000).submit(client)
    until(lambda: len(_steps(deployment, neighbour, "id")) > 2)
    poison = jobs.Job({"crash.tsv": jobs.cohort(1).files["cohort.tsv"]}).submit(client)
    state, attempts = result_of(client, poison), max(_steps(deployment, poison, "attempt"))
    blamed = sum(_steps(deployment, neighbour, "failures"))
    status = client.get(neighbour.headers["Location"]).json()["status"]
    client.delete(neighbour.headers["Location"])
    breaches = ["the crashing input did not fail"] * ("worker stopped" not in str(state["error"]))
    breaches += ["the crashing input harmed another job"] * bool(blamed or status == "failed")
    return {"A crashing input": f"{state['status']} after {attempts} attempts"}, breaches


def interrupt(deployment, job, expected):
    """Ctrl-C in mid-job, and a new start."""
    client, ours = deployment.client, [deployment.services["web"], *deployment.workers]
    response = job.submit(client)
    until(lambda: _steps(deployment, response, "status")[2:].count("running"))
    before = sum(len(service.family()) for service in ours)
    with ThreadPoolExecutor() as pool:
        left = sum(map(len, pool.map(lambda service: service.stop(signal.SIGINT), ours)))
    breaches = [f"Ctrl-C left {left} processes behind"] * bool(left)
    breaches += ["Ctrl-C met no work"] * (set(_steps(deployment, response, "status")) == {"done"})
    for service in ours:
        service.start()
    ours[0].wait_until_ready()
    is_same = Outcome.of(client, result_of(client, response)) == expected
    breaches += ["the resumed job's results differ"] * (not is_same)
    breaches += ["Ctrl-C counted against the job"] * any(_steps(deployment, response, "failures"))
    return {"Processes left by Ctrl-C": f"{left} of {before}"}, breaches


def run(folder, stacks, count, seed, rounds):
    """For each stack, its figures and its breaches."""
    mix, long = jobs.mix(count, seed), jobs.cohort(400, seed)
    expected = None
    for stack in stacks:
        (logs := folder / stack).mkdir()
        with small_disk(folder / f"{stack}-disk") as disk:
            (disk / "tmp").mkdir()
            variables = CRASHING | {"TMPDIR": str(disk / "tmp")}
            options = {"variables": variables, "lease_seconds": LEASE_SECONDS}
            with Deployment(stack, logs, disk, **options) as deployment:
                deployment.wait_until_idle()
                if expected is None:
                    with deployment.visitor() as other:
                        expected = undisturbed(other, [*mix, long])
                storm = Storm(deployment, seed)
                parts = [
                    weather(storm, storm.plan(rounds), mix, expected),
                    crash(deployment),
                    interrupt(deployment, long, expected[-1]),
                ]
            figures = {name: value for found, _ in parts for name, value in found.items()}
            if not disk.is_mount():
                figures["Faults"] += " (no full disk, as mounting a tmpfs needs root)"
        yield stack, figures, [breach for _, breaches in parts for breach in breaches]
