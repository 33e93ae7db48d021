"""Tables: TSV for users, Parquet between the steps of an analysis, and text columns as codes."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

import numpy as np
import polars as pl
from numpy.typing import NDArray

_FORMULA_START = "[=+@-]"
"""A spreadsheet runs a cell that starts so. Such a name is written behind an apostrophe."""


def _as_text(text: pl.Expr) -> pl.Expr:
    inert = text.str.replace(f"^({_FORMULA_START})", "'$1")
    quoted = '"' + inert.str.replace_all('"', '""', literal=True) + '"'
    return pl.when(inert.str.contains('"', literal=True)).then(quoted).otherwise(inert)


def unescaped(name: str) -> str:
    """A name from a table that we may have written."""
    return re.sub(f"^'(?={_FORMULA_START})", "", name) if name[:1] == "'" else name


def as_cells(names: Sequence[str] | pl.Series) -> pl.Series:
    return pl.select(_as_text(pl.lit(pl.Series(names, dtype=pl.String)))).to_series()


def plain_tsv(table: pl.DataFrame, *, header: bool = True) -> bytes:
    """A table whose text is ours, or has been through `as_cells`."""
    out = io.BytesIO()
    table.write_csv(out, separator="\t", quote_style="never", include_header=header)
    return out.getvalue()


def rounded(values: NDArray[np.float64], digits: int = 4) -> NDArray[np.float64]:
    return np.round(values, digits) + 0.0  # The sum turns -0.0 into 0.0.


def frame_tsv(table: pl.DataFrame) -> bytes:
    """A table whose headings and text may be users'."""
    header = "\t".join(as_cells(table.columns)).encode() + b"\n"
    # Polars takes a name such as ^a$ for a pattern.
    table = pl.DataFrame({str(at): column for at, column in enumerate(table.get_columns())})
    return header + plain_tsv(
        table.with_columns(_as_text(pl.col(pl.String)).name.keep()), header=False
    )


def matrix_tsv(
    corner: str,
    rows: Sequence[str],
    columns: Sequence[str],
    values: NDArray[np.generic],
    *,
    words: Sequence[str] = (),
) -> bytes:
    """A labelled matrix, of numbers or of places in `words`.

    It is never a wide frame, which is slow at thousands of columns.
    """
    parts = ["\t".join([corner, *as_cells(columns)]).encode() + b"\n"]
    labels = as_cells(rows)
    height = max(1, 1_000_000 // len(columns))
    for start in range(0, len(rows), height):
        block = values[start : start + height]
        cells = pl.Series(block.ravel(), nan_to_null=True)
        cells = pl.Series(words).gather(cells) if words else cells.cast(pl.String).fill_null("")
        body = cells.reshape(block.shape).arr.join("\t")
        lines = pl.DataFrame({"label": labels[start : start + height], "body": body})
        parts.append(plain_tsv(lines, header=False))
    return b"".join(parts)


def read_frame(content: bytes, *, text: Sequence[str]) -> pl.DataFrame:
    """What `frame_tsv` wrote, with the names of the columns that hold text."""
    overrides = dict.fromkeys(text, pl.String)
    table = pl.read_csv(
        content, separator="\t", schema_overrides=overrides, infer_schema_length=None
    )
    return table.with_columns(pl.col(text).str.replace(f"^'({_FORMULA_START})", "$1"))


def read_matrix_tsv(
    content: bytes, *, words: Sequence[str] = ()
) -> tuple[list[str], NDArray[np.float64]]:
    """The columns' names and the values that `matrix_tsv` wrote."""
    header, *lines = content.decode().removesuffix("\n").split("\n")
    names = [unescaped(name) for name in next(csv.reader([header], delimiter="\t"))[1:]]
    cells = pl.Series(lines, dtype=pl.String).str.split("\t").list.slice(1).explode()
    cells = cells.cast(pl.Enum(words)).to_physical() if words else cells
    return names, cells.cast(pl.Float64, strict=False).to_numpy().reshape(len(lines), len(names))


def to_parquet(table: pl.DataFrame) -> bytes:
    out = io.BytesIO()
    table.write_parquet(out, compression="lz4", statistics=False)
    return out.getvalue()


def from_parquet(parts: Iterable[bytes]) -> pl.DataFrame:
    return pl.concat([pl.read_parquet(part) for part in parts])


def filled(column: pl.Series) -> pl.Series:
    """With blanks for its nulls. Asking first saves a small file a tenth of its time."""
    return column.fill_null("") if column.has_nulls() else column


def encode(column: pl.Series) -> tuple[NDArray[np.uint32], list[str]]:
    """A column as codes, and the distinct texts. Logic then runs once a text, not once a row."""
    categories = pl.Categories.random()
    codes = filled(column).cast(pl.Categorical(categories))
    texts = [(text or "").strip() for text in categories.to_series().to_list()]
    return codes.to_physical().to_numpy(), texts
