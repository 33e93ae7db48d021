"""The table layer under every reader of records: blocks of lines to columns of text, by role."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from sigatlas import limits
from sigatlas.errors import InputError
from sigatlas.kernels import Bools, Bytes, Floats, Ints
from sigatlas.names import tidy
from sigatlas.reading.numbers import as_numbers, is_missing
from sigatlas.tables import encode, filled

GROUPED = r"^[1-9]\d{0,2}(?:[,. '\x{a0}\x{202f}]\d{3})+$"
"""A whole number with marks between its thousands."""

# R writes 100000 as 1e+05, exactly. A spreadsheet's 1.23E+08 has lost digits, and is refused.
_WHOLE = r"^(?:\d+(?:[.,]00?)?|\d(?:[.,]\d+)?e\+0\d)$"
_LAST_POSITION = 2**31 - 1
_FIRST, _LAST, _BEYOND = "first cell", "last cell", "beyond the header"


@dataclass(frozen=True)
class Rows:
    """One block's records."""

    table: "Table"
    line: Ints
    cells: pl.DataFrame

    def __len__(self) -> int:
        return len(self.line)

    def __contains__(self, role: str) -> bool:
        return role in self.table.columns

    def __getitem__(self, role: str) -> pl.Series:
        return self.cells.get_column(role)

    def require(self, fine: pl.Series | Bools, problem: str, *roles: str) -> None:
        """Refuse the file at the first row that is not `fine`. Its cells fill `problem`."""
        if not fine.all():
            row = int(np.argmin(np.asarray(fine)))
            if roles:
                shown = ">".join((self[role][row] or "")[:40] for role in roles)
                problem = problem.replace("{}", repr(shown))
            raise InputError(self.table.file, problem, line=int(self.line[row]))

    def positions(self, role: str, *, where: Bools | None = None) -> Ints:
        """Whole numbers. Rows outside `where` may hold anything, and get 0."""
        values = self[role].cast(pl.Int32, strict=False)
        if values.has_nulls():
            text = pl.col(role).str.strip_chars()
            ungrouped = pl.when(text.str.contains(GROUPED)).then(text.str.replace_all(r"\D", ""))
            plain = ungrouped.when(text.str.contains(_WHOLE)).then(text.str.replace(",", "."))
            whole = plain.cast(pl.Float64, strict=False).round().cast(pl.Int32, strict=False)
            values = self.cells.select(whole.fill_null(-1)).to_series()
        found = values.to_numpy()
        found = found if where is None else np.where(where, found, 0)
        fits = (found >= 0) & (found < _LAST_POSITION - limits.INDEL_BASES)
        self.require(fits, f"{self.table.heading(role)} must be a whole number, not {{}}", role)
        return found

    def numbers(self, role: str, *, strict: bool = False) -> Floats:
        """With a decimal point or comma. A missing one is NaN, as is any text unless `strict`."""
        cells = self[role]
        values = as_numbers(cells)
        if strict and values.null_count() > cells.null_count():
            problem = f"{self.table.heading(role)} must be a number or NA, not {{}}"
            self.require(values.is_not_null() | is_missing(cells), problem, role)
        return values.to_numpy()

    def codes(self, role: str, known: dict[str, int]) -> Ints:
        """Each name's place in `known`, which gains the new ones in the order that they come."""
        codes, names = encode(self[role])
        if not all(names):
            is_named = np.array([bool(name) for name in names])[codes]
            self.require(is_named, f"{self.table.heading(role)} is empty")
        order = np.full(len(names), len(codes))
        order[codes[::-1]] = np.arange(len(codes))[::-1]
        places = np.zeros(len(names), np.int32)
        for index in np.argsort(order).tolist():
            places[index] = known.setdefault(tidy(names[index]), len(known))
        if len(known) > limits.SAMPLES:
            problem = f"{self.table.heading(role)} has over {limits.SAMPLES:,} names, the limit"
            raise InputError(self.table.file, problem)
        return places[codes]


def joined(*columns: pl.Series) -> Bytes:
    """Cells for a kernel, column after column. A line break ends each."""
    texts = [filled(column).str.join("\n").item() for column in columns]
    return np.frombuffer("\n".join([*texts, ""]).encode(), np.uint8)


@dataclass
class Table:
    """Every format has the roles `chrom` and `pos`, which tell a record from any other line."""

    file: str
    separator: str
    headings: list[str]
    columns: dict[str, int]
    """Each role's place."""
    lines: int
    """How many lie above the next block."""
    is_exact: bool = True
    """Whether a row is held to the header's width. A VCF's may have annotations after it."""

    def heading(self, role: str) -> str:
        return self.headings[self.columns[role]]

    def read(self, blocks: Iterable[bytes]) -> Iterator[Rows]:
        """Blank lines and comments are passed over, and keep their place in the line numbers."""
        for block in blocks:
            if len(rows := self._records(self._split(block))):
                yield rows

    def _split(self, block: bytes) -> Rows:
        separator, width = self.separator.encode(), len(self.headings)
        if separator == b"\t":
            block = block.replace(
                b'"', b""
            )  # A spreadsheet adds these, and no cell we read has any.
        elif separator == b" " and (b"  " in block or b"\n " in block):
            block = re.sub(rb"(?m)^ +| +(?= )", b"", block)
        places = self.columns | {_FIRST: 0}
        places |= {_BEYOND: width} if self.is_exact else {}
        places |= {_LAST: width - 1} if separator == b" " else {}
        first, last = self.lines + 1, block[block.rfind(b"\n") + 1 :]
        count = int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))
        self.lines += count
        if self.lines > limits.LINES:
            raise InputError(self.file, f"it has over {limits.LINES:,} lines, the limit")
        # A cell takes memory even where its line is empty.
        if count * len(places) > 2 * len(block) + 1_000_000:
            problem = "from here on, most lines are empty or have too few columns"
            raise InputError(self.file, problem, line=first)
        least = width if self.is_exact else min(width, 8)
        if last.strip() and last[:1] != b"#" and last.count(separator) < least - 1:
            problem = "the file ends in the middle of a record. Copy or download it again"
            raise InputError(self.file, problem, line=self.lines + 1)
        width = max(places.values()) + 1
        query = pl.scan_csv(
            separator * (width - 1) + b"\n" + block,  # Polars takes the width from the first line.
            has_header=False,
            separator=self.separator,
            quote_char=None if separator == b"\t" else '"',
            schema=dict.fromkeys(map(str, range(width)), pl.String),
            truncate_ragged_lines=True,
            encoding="utf8-lossy",
        ).select(**{role: str(at) for role, at in places.items()})
        problem = "from here on, a quote is left open or a cell spans lines. Save it with tabs"
        try:
            cells = query.collect(engine="in-memory").slice(1)
        except pl.exceptions.ComputeError:
            raise InputError(self.file, problem, line=first) from None
        if len(cells) != count + bool(last):
            raise InputError(self.file, problem, line=first)
        return Rows(self, np.arange(first, first + len(cells), dtype=np.int32), cells)

    def _records(self, rows: Rows) -> Rows:
        is_odd = rows["pos"].cast(pl.Int32, strict=False).has_nulls()
        if is_odd or rows[_FIRST].str.starts_with("#").any():
            rows = self._without_other_lines(rows)
        if self.is_exact and rows[_BEYOND].null_count() < len(rows):
            fits = rows[_BEYOND].fill_null("").str.strip_chars() == ""
            rows.require(fits, "this row has more cells than the table has columns")
        if self.separator == " ":
            rows.require(rows[_LAST].is_not_null(), "this row lacks a cell. Save it with tabs")
        return rows

    def _without_other_lines(self, rows: Rows) -> Rows:
        def text(role: str) -> pl.Expr:
            return pl.col(role).fill_null("").str.strip_chars()

        def is_heading(role: str) -> pl.Expr:
            return text(role).str.strip_chars_start("# ").str.to_uppercase() == (
                self.heading(role).strip("# ").upper()
            )

        roles = [role for role in self.columns if not role.isdigit()]
        # A sample's name may start with a #.
        is_named = (self.columns.get("sample") == 0) & text("pos").str.contains(r"^\d+$")
        kinds = rows.cells.select(
            header=is_heading("chrom") & is_heading("pos"),
            same=pl.all_horizontal(map(is_heading, roles)),
            comment=text(_FIRST).str.starts_with("#") & ~is_named,
            blank=pl.all_horizontal(text(role) == "" for role in roles),
        )
        header, same, comment, blank = kinds.to_numpy().T
        rows.require(
            ~header | (same & ("sample" in self.columns)),
            "a second header starts here. Joined files could merge samples: give them separately",
        )
        kept = ~(header | comment | blank)
        return Rows(self, rows.line[kept], rows.cells.filter(kept))
