"""Telling what a file is from its first bytes, whatever its name."""

import re
from enum import StrEnum

START_BYTES = 2**12  # Enough to tell any kind.


class FileKind(StrEnum):
    """Each reads as the end of the sentence "this file is ..."."""

    GZIP = "a gzip file"
    BZIP2 = "a bzip2 file"
    XZ = "an xz file"
    ZSTANDARD = "a Zstandard file"
    ZIP = "a zip archive or a workbook"
    OTHER_ARCHIVE = "a tar, 7z, RAR or LZ4 archive"

    PARQUET = "a Parquet table"
    ARROW = "an Arrow or Feather table"
    ARROW_STREAM = "an Arrow stream"
    OLD_OFFICE = "an Excel workbook or another Office document"
    ARFF = "an ARFF table"
    SPSS = "an SPSS table"
    SPSS_PORTABLE = "an SPSS portable table"
    SAS = "a SAS table"
    SAS_TRANSPORT = "a SAS transport table"
    STATA = "a Stata table"

    C50_MODEL = "a c50compile model"
    SEE5_MODEL = "a C5.0 tree or ruleset"
    LIGHTGBM = "a LightGBM model"
    XGBOOST = "an XGBoost model"
    CATBOOST = "a CatBoost model"
    PMML = "a PMML model"
    DMN = "a DMN model"
    ONNX = "an ONNX graph"
    PICKLE = "a pickle or joblib file"

    SQLITE = "an SQLite database"
    DUCKDB = "a DuckDB database"
    ACCESS = "an Access database"
    SAS_CATALOG = "a SAS catalog of formats"
    OLD_FEATHER = "a Feather file of version 1"
    R_DATA = "an R data file"
    NUMPY = "a NumPy array"
    HDF5 = "an HDF5 file"
    MATLAB = "a MATLAB file"
    AVRO = "an Avro file"
    ORC = "an ORC file"
    PDF = "a PDF document"
    IMAGE = "an image"
    HTML = "a web page"
    XML = "an XML document"
    LFS_POINTER = "a Git LFS pointer"
    JSON = "a JSON document"
    BINARY = "binary data of an unknown kind"


_TEXT = rb"(?:\xef\xbb\xbf)?\s*+"
_BINARY = rb"(?=.*[\x00-\x08])"  # For a signature that a table of text could start with too.
# UTF-16 and UTF-32 have zero bytes too, but start with a byte-order mark or with zeros in step.
_WIDE_TEXT = rb"\xff\xfe|\xfe\xff|\x00\x00\xfe\xff|(?:[\t-\xff]\x00++){2}|(?:\x00{1,3}[\t-\xff]){2}"

# The first that matches wins.
_SIGNATURES = {
    FileKind.GZIP: rb"\x1f\x8b",
    FileKind.BZIP2: rb"BZh[1-9](?:1AY&SY|\x17rE8P)",
    FileKind.XZ: rb"\xfd7zXZ\x00",
    FileKind.ZSTANDARD: rb"\x28\xb5\x2f\xfd|[\x50-\x5f]\x2a\x4d\x18",
    FileKind.ZIP: rb"PK(?:\x03\x04|\x05\x06)",
    FileKind.OTHER_ARCHIVE: rb".{257}ustar(?:\x00|  \x00)|7z\xbc\xaf|Rar!\x1a|\x04\x22\x4d\x18",
    FileKind.PARQUET: rb"PAR1[\x15\x19]",
    FileKind.ARROW: rb"ARROW1\x00",
    FileKind.OLD_FEATHER: rb"FEA1" + _BINARY,
    FileKind.ARROW_STREAM: rb"\xff{4}...\x00",
    FileKind.OLD_OFFICE: rb"\xd0\xcf\x11\xe0",
    FileKind.ARFF: _TEXT + rb"(?:%[^\n]*+\s*+)*+(?i:@relation)\s",
    FileKind.SPSS: rb"\$FL[23]" + _BINARY,
    FileKind.SPSS_PORTABLE: rb".{40,42}ASCII SPSS PORT FILE",
    FileKind.SAS: rb"\x00{12}\xc2\xea\x81\x60",
    FileKind.SAS_CATALOG: rb"\x00{12}\xc2\xea\x81\x63",
    FileKind.SAS_TRANSPORT: rb"HEADER RECORD\*{7}LIB",
    FileKind.STATA: rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01\x00",
    FileKind.C50_MODEL: _TEXT + rb"(?:#[^\n]*+\s*+)*+c50 +[0-9]+ *(?:[\r\n#]|\Z)",
    FileKind.SEE5_MODEL: _TEXT + rb'id="(?:See5|C5\.0)',
    FileKind.LIGHTGBM: _TEXT + rb'(?:tree\s+version=|\{\s*"name":\s*"tree",\s*"version")',
    FileKind.XGBOOST: rb'\{\s*"learner":\s*\{|\{[iUL][\x00-\x07]+learner|booster\[0\]:|binf' + _BINARY,
    FileKind.CATBOOST: rb'\{\s*"(?:ctr_data|features_info)":\s*\{|CBM1' + _BINARY,
    FileKind.PMML: _TEXT + rb"(?:<[?!].*)?<(?:\w+:)?PMML\b",
    FileKind.DMN: _TEXT + rb"(?:<[?!].*)?<(?:\w+:)?definitions\s[^>]*/DMN/",
    FileKind.ONNX: rb"\x08[\x03-\x1f][\x12\x1a\x22\x28\x32\x3a\x42]",
    # joblib compresses with zlib unless it is told otherwise.
    FileKind.PICKLE: rb"\x80[\x02-\x05]|\x78[\x01\x5e\x9c\xda]" + _BINARY,
    FileKind.SQLITE: rb"SQLite format 3\x00",
    FileKind.DUCKDB: rb".{8}DUCK.\x00",
    FileKind.ACCESS: rb"\x00\x01\x00\x00Standard ",
    FileKind.R_DATA: rb"(?:RD[XB][23]\n)?X\n\x00\x00\x00[\x02\x03]",
    FileKind.NUMPY: rb"\x93NUMPY",
    FileKind.HDF5: rb"\x89HDF",
    FileKind.MATLAB: rb"MATLAB [0-9.]+ MAT-file",
    FileKind.AVRO: rb"Obj\x01",
    FileKind.ORC: rb"ORC" + _BINARY,
    FileKind.PDF: rb"%PDF-",
    FileKind.IMAGE: rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\x00|MM\x00\*|RIFF....WEBP|BM....\x00{4}",
    FileKind.HTML: _TEXT + rb"(?i:<!doctype html|<html|<table)[\s>]",
    FileKind.XML: _TEXT + rb"(?:<\?xml\s|<[\w:]+\s+xmlns|<[\w:]+>\s*<.*</)",
    FileKind.LFS_POINTER: rb"version https://git-lfs",
    FileKind.JSON: _TEXT + rb'(?:(?:\[\s*)?\{\s*["}]|\[\s*(?:\[|\]\s*\Z))',
    FileKind.BINARY: rb"(?!%b)(?=.*\x00)(?=.*[\x01-\x08\x0e-\x1a])|\x00{8}" % _WIDE_TEXT,
}


def kind_of(start: bytes) -> FileKind | None:
    """What a file that starts so is. None for text of no particular kind, which CSV is."""
    start = start[:START_BYTES]
    return next((kind for kind, pattern in _SIGNATURES.items() if re.match(pattern, start, re.DOTALL)), None)
