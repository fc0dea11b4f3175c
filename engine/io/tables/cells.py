"""The records of a text table as columns of strings. A long file is parsed in parts, on several threads."""

from __future__ import annotations

import io
import re
import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pandas as pd

from ...errors import InputError
from ...progress import Progress
from ..blocks import resources
from .table import Texts

_LEAST_PART_BYTES = 2**21


def column_kinds(first: Sequence[Sequence[str]], width: int) -> dict[int, str]:
    """For one more column than the widest of the first rows, to catch surplus cells further down."""
    # As categories, pandas makes no Python string for each cell; but it sorts them, which is slow if all differ.
    varied = [len({row[at] for row in first if at < len(row)}) > 0.97 * len(first) > 300 for at in range(width + 1)]
    return {at: "object" if many else "category" for at, many in enumerate(varied)}


def read_cells(
    data: bytes, start: int, separator: str, kinds: dict[int, str], label: str, progress: Progress
) -> list[Texts]:
    """The lines of UTF-8 `data` from the byte `start` on."""

    def parsed(span: tuple[int, int]) -> pd.DataFrame:
        # From the line end before: with an empty line in front, pandas 3.1 leaves categories such as 007 as text.
        part = _Part(data, span[0] - 1, span[1], progress if span[0] == start else progress.quiet)
        try:
            return pd.read_csv(
                part,
                sep=separator,
                names=list(kinds),
                index_col=False,
                dtype=kinds,
                na_filter=False,
                skip_blank_lines=False,
                skipinitialspace=True,
            )
        except pd.errors.ParserError as error:
            raise _refusal(str(error), len(data[: span[0]].splitlines()), label) from None

    spans = list(pairwise(_cuts(data, start)))
    with ThreadPoolExecutor(len(spans)) as threads:
        others = threads.map(parsed, spans[1:])
        parts = [parsed(spans[0]), *others]
    return [_texts([part[at] for part in parts]) for at in kinds]


def _cuts(data: bytes, start: int) -> list[int]:
    """At line ends, unless a quoted cell could hold one."""
    size = len(data) - start
    count = 1 if data.find(b'"', start) >= 0 else min(resources().workers, size // _LEAST_PART_BYTES)
    ends = {data.find(b"\n", start + size * part // count) + 1 for part in range(1, count)}
    return [start, *sorted(ends - {0, len(data)}), len(data)]


class _Part(io.BytesIO):
    """A span of the data, without a copy of it. It lets the user cancel while pandas reads."""

    def __init__(self, data: bytes, start: int, end: int, progress: Progress) -> None:
        super().__init__(data)
        self.seek(start)
        self._end, self._progress = end, progress

    def read(self, size: int | None = -1) -> bytes:
        self._progress.reach(self.tell() / self._end)
        left = self._end - self.tell()
        return super().read(left if size is None or size < 0 else min(size, left))

    read1 = read


def _refusal(error: str, lines_before: int, label: str) -> InputError:
    number, quoted = re.search(r"(?:line|row) (\d+)", error), "EOF inside string" in error
    where = f", line {int(number[1]) + lines_before - (not quoted)}" if number else ""
    problem = "a quotation mark is never closed" if quoted else "there are more cells than the header has names"
    return InputError(f"{label}{where}: {problem}. Correct the line.")


def _texts(parts: Sequence[pd.Series]) -> Texts:
    """One column from its parts, each without the empty line in front."""
    codes, written = zip(*map(_coded, parts), strict=True)
    stripped = [unicodedata.normalize("NFC", text.strip()) for texts in written for text in texts]
    if stripped == written[0]:
        return Texts(codes[0], stripped)
    places, distinct = pd.factorize(np.array(stripped, object))
    own = np.split(places.astype(np.int32), np.cumsum(list(map(len, written))))
    return Texts(np.concatenate([new.take(old) for new, old in zip(own, codes, strict=False)]), distinct.tolist())


def _coded(cells: pd.Series) -> tuple[np.ndarray, list[str]]:
    if cells.dtype == "category":
        return cells.cat.codes.to_numpy()[1:], cells.cat.categories.tolist()
    codes, distinct = pd.factorize(cells.to_numpy()[1:])
    return codes, distinct.tolist()
