"""A user's priors: a table with a `signature` and a `probability` column."""

import re
from contextlib import suppress
from itertools import islice

from sigatlas import limits
from sigatlas.errors import InputError, OptionError, listed
from sigatlas.files import InputFile
from sigatlas.names import loose, tidy
from sigatlas.reading.grid import SEPARATORS, Row, decode, rows
from sigatlas.reading.streams import line_blocks
from sigatlas.signatures import SignatureSet
from sigatlas.tables import unescaped

_HEADINGS = (
    re.compile(r"sig(nature)?s?(name|id)?"),
    re.compile(r"prob(ability|abilities)?|priors?|prevalence"),
)
_SEARCH_ROWS = 60
_MOST_ROWS = 10 * limits.SIGNATURES
_NUMBER = re.compile(r"((?:\d*[.,])?\d+(?:[eE][-+]?\d+)?)\s*(%?)")


def _pairs(file: InputFile) -> list[Row]:
    """Each row's signature and probability, as text."""
    text = decode(file, line_blocks(file))
    for separator in SEPARATORS:
        for index, (_, header) in enumerate(islice(rows(file, text, separator), _SEARCH_ROWS)):
            keys = list(map(loose, header))
            found = [[at for at, key in enumerate(keys) if p.fullmatch(key)] for p in _HEADINGS]
            if not all(found):
                continue
            if any(each[1:] for each in found):
                raise InputError(file.name, "it has two columns of signatures or of probabilities")
            body = list(islice(rows(file, text, separator), index + 1, index + 2 + _MOST_ROWS))
            if len(body) > _MOST_ROWS:
                raise InputError(file.name, f"it has over {_MOST_ROWS:,} rows")
            # R leaves out the heading of its row names, which are numbers.
            skip = all(len(c) == len(header) + 1 and c[0].strip().isdigit() for _, c in body)
            for line, cells in body:
                if any(map(str.strip, cells[len(header) + skip :])):
                    raise InputError(
                        file.name, "this row has more cells than the header", line=line
                    )
            return [(n, [(c + [""] * len(keys))[at + skip] for (at,) in found]) for n, c in body]
    raise InputError(file.name, "priors need columns headed 'signature' and 'probability'")


def read_priors(file: InputFile, signatures: SignatureSet) -> dict[str, float]:
    """By name, as the set spells it. A name that the set lacks stays as it was written."""
    found: dict[str, float] = {}
    for line, (name, cell) in _pairs(file):
        name, number = unescaped(tidy(name)), _NUMBER.fullmatch(cell.strip())
        value = float(number[1].replace(",", ".")) / (100 if number[2] else 1) if number else -1
        if not name or not 0 <= value <= 1:
            problem = f"{name or 'a row with no name'} has {cell[:40]!r}: a probability from 0 to 1"
            raise InputError(file.name, f"{problem} is needed", line=line)
        with suppress(OptionError):
            name = signatures.names[signatures.index(name)]
        if found.setdefault(name, value) != value:
            raise InputError(file.name, f"{name} has two probabilities", line=line)
    if not found.keys() & set(signatures.names):
        problem = f"it names none of the signatures that are fitted: {listed(signatures.names)}"
        raise InputError(file.name, problem)
    if not any(found.get(name, 1) for name in signatures.names):
        raise InputError(file.name, "every signature has a probability of 0")
    return found
