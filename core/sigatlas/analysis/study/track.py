"""`study track`."""

from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output, Plan
from sigatlas.analysis.study import placed
from sigatlas.studies.options import TrackOptions

__all__ = ["check", "compare", "read"]


def check(job: Job[TrackOptions]) -> Plan:
    placed.check_track(job, "track")
    return placed.check(job)


def compare(job: Job[TrackOptions], chunk: int) -> Output:
    study, options = placed.Placed(job), job.options
    study.pool(options.group)
    signal = study.signal("track", options.floor)
    bins = signal.binned(options.bins, options.binning)
    if bins.labels < options.bins:
        study.found.notes.append(f"The signal's values fill only {bins.labels} bins.")
    words = ("higher where the signal is high", "higher where the signal is low", "along it")
    if not job.option_file("track"):
        words = ("higher in early DNA", "higher in late DNA", "by replication time")
    tables = study.compare(signal.strata(bins), f"{placed.POOL}, or use fewer bins")
    return study.report("study-track", [tables], lambda name: words)
