"""The tables of SPSS, SAS and Stata, with their value labels and their user-defined missing values."""

from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa

from c50compile.data import arrow
from c50compile.data.names import find_columns, folded
from c50compile.data.options import ReadOptions
from c50compile.data.sources.frames import Frame
from c50compile.data.spelling import text_of
from c50compile.ir.schema import Kind
from c50compile.support.errors import C50Error, Unavailable
from c50compile.support.file_kinds import FileKind
from c50compile.support.files import note_read
from c50compile.support.progress import log

READERS = {
    FileKind.SPSS: "read_sav",
    FileKind.SPSS_PORTABLE: "read_por",
    FileKind.SAS: "read_sas7bdat",
    FileKind.SAS_TRANSPORT: "read_xport",
    FileKind.STATA: "read_dta",
}

Labels = Mapping[Any, str]


class Statistical(Frame):
    def __init__(
        self, content: IO[bytes], kind: FileKind, label: str, path: Path | None, options: ReadOptions
    ) -> None:
        columns, described = _read(READERS[kind], content, label, options.encoding)
        self._cells, self._measures = list(columns.values()), described.variable_measure
        super().__init__(columns, len(self._cells[0]) if columns else 0, self._values)
        self.label = label
        label_sets = described.value_labels
        if kind is FileKind.SAS and path is not None:
            label_sets = _catalog_beside(path, options.encoding)
        self._labels = [label_sets.get(described.variable_to_label.get(name), {}) for name in columns]
        types = zip(find_columns(list(options.types), self.names, label), options.types.values(), strict=True)
        self._quantities = {at for at, type in types if type in (Kind.NUMBER, Kind.FLOAT32, Kind.INTEGER)}

    def _values(self, position: int) -> Any:
        cells, labels = self._cells[position], self._labels[position]
        if not labels:
            return cells
        codes = sorted({*cells} - {None, ""})
        if not self._is_labelled(position, codes):
            return cells
        texts = [labels.get(code) or text_of(code) for code in codes]
        levels = {text: at for at, text in enumerate(dict.fromkeys(texts))}
        level_of = {code: levels[text] for code, text in zip(codes, texts, strict=True)}
        rows = np.array([level_of.get(cell, -1) for cell in cells], np.int32)
        is_ordered = self._measures.get(self.names[position]) == "ordinal"
        return pa.DictionaryArray.from_arrays(
            arrow.from_numpy(rows, rows < 0), arrow.texts([*levels]), ordered=is_ordered
        )

    def _is_labelled(self, position: int, codes: list[Any]) -> bool:
        """A scale with a label at each end is still numbers. A model's reading holds, whatever the rows."""
        labels = self._labels[position]
        if self.schema is not None:
            known = {folded(input.name): input.levels for input in self.schema.inputs}
            known[folded(self.schema.target.name)] = self.schema.target.classes
            if (levels := known.get(folded(self.names[position]))) is not None:
                return not {*levels}.isdisjoint(labels.values())
        return position not in self._quantities and 2 * sum(code in labels for code in codes) > len(codes)


def _read(reader: str, content: IO[bytes] | Path, label: str, encoding: str | None) -> tuple[Any, Any]:
    """User-defined missing values come as None."""
    try:
        import pyreadstat
    except ImportError:
        raise Unavailable(
            f"to read {label}, install the reader of SPSS, SAS and Stata files: pip install pyreadstat"
        ) from None
    named = {} if encoding is None else {"encoding": encoding}
    try:
        return getattr(pyreadstat, reader)(content, output_format="dict", **named)  # type: ignore[no-any-return]
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, OverflowError) as error:
        raise C50Error(f"cannot read {label}: {error}") from None


def _catalog_beside(path: Path, encoding: str | None) -> Mapping[str, Labels]:
    """SAS keeps value labels in a file of their own."""
    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            note_read(catalog)
            log.info(f"{path}: took value labels from {catalog}")
            return dict(_read("read_sas7bcat", catalog, str(catalog), encoding)[1].value_labels)
    return {}
