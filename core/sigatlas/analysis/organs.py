"""Each sample's organ: from the sample sheet, or else the option, or else a catalogue's column."""

import re
from contextlib import suppress

from sigatlas.analysis.cohort import Cohort
from sigatlas.analysis.reading import sheet_of
from sigatlas.analysis.steps import Job
from sigatlas.errors import InputError
from sigatlas.fitting.choosing import Organs
from sigatlas.options import FitOptions
from sigatlas.reading.sheets import organ_heading
from sigatlas.reading.streams import line_blocks
from sigatlas.reference.bundled import organs


def sample_organs(options: FitOptions, cohort: Cohort) -> Organs:
    names, option = cohort.catalogue.samples, Organs.of(options).each[0]
    asked = [cohort.sheet_organs.get(name, option) for name in names]
    each = [organ or cohort.own_organs.get(name) for name, organ in zip(names, asked, strict=True)]
    lacking = [name for name, organ in zip(names, each, strict=True) if not organ]
    return Organs(each, are_asked=all(asked), lacking=lacking)


def expected_organs(job: Job[FitOptions]) -> Organs:
    """For checking options before the files are read: any organ that they may give."""
    given = Organs.of(job.options)
    sheet = sheet_of(job)
    in_sheet = bool(sheet and organ_heading(list(sheet.facts)))
    if given.are_asked or not (in_sheet or job.options.signatures or job.options.method == "fitms"):
        return given
    if in_sheet or _may_name_organs(job):
        return Organs([organ.name for organ in organs()], in_sheet, are_guesses=True)
    return given


def _may_name_organs(job: Job[FitOptions]) -> bool:
    with suppress(InputError):
        top = next(line_blocks(job.files()[0]), b"")[:5_000].decode(errors="replace")
        return organ_heading(re.split(r"[\t,;|\r\n]", top)) is not None
    return True
