"""The tables of SPSS, SAS and Stata, with their value labels and their user-defined missing values."""

import importlib.util
import pickle
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from c50compile.data.conversion import categorical
from c50compile.data.names import find_columns, folded
from c50compile.data.options import ReadOptions
from c50compile.data.sources import statistical_process
from c50compile.data.sources.frames import Frame
from c50compile.data.sources.unpacking import reporting_damage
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


class _Content(NamedTuple):
    columns: dict[str, list[Any]]  # A user-defined missing value is None.
    measures: Mapping[str, str]
    label_set_names: Mapping[str, str]  # By column.
    label_sets: Mapping[str, Labels]
    remarks: list[str]


class Statistical(Frame):
    def __init__(
        self, content: IO[bytes], kind: FileKind, label: str, path: Path | None, options: ReadOptions
    ) -> None:
        columns, self._measures, set_names, label_sets, _ = _read(
            READERS[kind], content, label, options.encoding
        )
        self._cells = list(columns.values())
        super().__init__(columns, len(self._cells[0]) if columns else 0, self._values)
        self.label = label
        if kind is FileKind.SAS and path is not None:
            label_sets = _catalog_beside(path, options.encoding)
        self._labels = [label_sets.get(set_names.get(name, ""), {}) for name in columns]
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
        return categorical([*levels], rows, is_ordered=self._measures.get(self.names[position]) == "ordinal")

    def _is_labelled(self, position: int, codes: list[Any]) -> bool:
        """A scale with a label at each end is still numbers. A model's reading holds, whatever the rows."""
        labels = self._labels[position]
        if self.schema is not None:
            known = {folded(input.name): input.levels for input in self.schema.inputs}
            known[folded(self.schema.target.name)] = self.schema.target.classes
            if (levels := known.get(folded(self.names[position]))) is not None:
                return not {*levels}.isdisjoint(labels.values())
        return position not in self._quantities and 2 * sum(code in labels for code in codes) > len(codes)


def _read(reader: str, content: IO[bytes], label: str, encoding: str | None) -> _Content:
    if importlib.util.find_spec("pyreadstat") is None:
        raise Unavailable(
            f"to read {label}, install the reader of SPSS, SAS and Stata files: pip install pyreadstat"
        )
    command = [sys.executable, "-P", statistical_process.__file__, reader, *filter(None, [encoding])]
    done = subprocess.run(command, stdin=content, capture_output=True, check=False)
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        reason = said if done.returncode == 1 and said else "it is damaged, or too large for the memory"
        raise C50Error(f"cannot read {label}: {reason}; save it again, or as CSV")
    read = _Content(*pickle.loads(done.stdout))
    for remark in read.remarks:
        log.warning(f"{label}: {remark}")
    return read


def _catalog_beside(path: Path, encoding: str | None) -> Mapping[str, Labels]:
    """SAS keeps value labels in a file of their own."""
    for catalog in (path.with_suffix(".sas7bcat"), path.with_name("formats.sas7bcat")):
        if catalog.is_file():
            note_read(catalog)
            log.info(f"{path}: took value labels from {catalog}")
            with reporting_damage(str(catalog)), catalog.open("rb") as content:
                return _read("read_sas7bcat", content, str(catalog), encoding).label_sets
    return {}
