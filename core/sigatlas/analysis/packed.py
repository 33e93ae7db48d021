"""Result files as they wait to be stored. A large cohort's would not fit in memory."""

import io
import tempfile
import weakref
from collections.abc import Iterator, Mapping, MutableMapping

from isal import isal_zlib

_IN_MEMORY = 32 << 20


class Packed(MutableMapping[str, bytes]):
    """Compressed, and once they are large, in a temporary file that has no name."""

    def __init__(self, files: Mapping[str, bytes]) -> None:
        self._spool = tempfile.SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, self._spool.close)
        self._pieces: dict[str, list[tuple[int, int]]] = {}
        self.update(files)

    def extend(self, tables: Mapping[str, bytes]) -> None:
        """Add each TSV's rows to those that its name has so far."""
        for name, table in tables.items():
            rows = table.partition(b"\n")[2] if name in self._pieces else table
            start = self._spool.seek(0, io.SEEK_END)
            size = self._spool.write(isal_zlib.compress(rows, 1))
            self._pieces.setdefault(name, []).append((start, size))

    def __setitem__(self, name: str, content: bytes) -> None:
        self._pieces.pop(name, None)
        self.extend({name: content})

    def __getitem__(self, name: str) -> bytes:
        out = io.BytesIO()
        for start, size in self._pieces[name]:
            self._spool.seek(start)
            out.write(isal_zlib.decompress(self._spool.read(size)))
        return out.getvalue()

    def __delitem__(self, name: str) -> None:
        del self._pieces[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._pieces)

    def __len__(self) -> int:
        return len(self._pieces)
