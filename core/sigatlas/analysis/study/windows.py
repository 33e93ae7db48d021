"""`study windows`."""

from sigatlas import limits
from sigatlas.analysis.reading import read
from sigatlas.analysis.steps import Job, Output
from sigatlas.analysis.study.placed import Placed, check
from sigatlas.errors import OptionError, SigAtlasError
from sigatlas.reading.sheets import organ_heading
from sigatlas.studies.options import ALL, WindowsOptions
from sigatlas.studies.windows import EVENTS, Windows

__all__ = ["check", "compare", "read"]


def compare(job: Job[WindowsOptions], chunk: int) -> Output:
    study, options = Placed(job), job.options
    mutations = study.mutations
    heading = options.group or organ_heading(list(study.cohort.facts)) or ALL
    groups = study.column(heading)
    if len(set(named := list(filter(None, groups)))) == len(named):
        raise SigAtlasError(
            "windows are matched between the samples of a cancer type. Give several"
        )
    study.warn_of([not each for each in groups], f"They have no {heading}")
    events = [name for name, test in EVENTS.items() if len(mutations.others.filter(test))]
    if not events:
        raise SigAtlasError("the files hold no indel and no rearrangement. Give those too")
    windows = Windows(mutations, options.window, groups, options.seed)
    if windows.zones.labels * len(groups) > limits.WINDOWS:
        raise OptionError(f"window: samples times windows is over {limits.WINDOWS:,}. Widen it")
    tables = [windows.compare(event, familiar_only=options.familiar_only) for event in events]
    for event in (event for event, found in zip(events, tables, strict=True) if not found):
        study.found.warnings.append(f"Too few mutations lie in windows matched for {event}.")
    among = "all samples" if heading == ALL else f"each {heading}"
    study.found.notes.append(f"Windows of {options.window:,} bases were matched within {among}.")
    return study.report(
        "study-windows",
        tables,
        lambda name: (f"higher near {name}", f"lower near {name}", f"near {name}"),
    )
