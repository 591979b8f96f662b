"""A module's imports, in the order that linters expect."""

from collections.abc import Collection

_MODULES = ("csv", "re", "sys")
_NAMES_BY_MODULE = {
    "bisect": ("bisect_left",),
    "collections.abc": ("Iterator", "Mapping", "Sequence"),
    "datetime": ("date", "datetime", "time", "timedelta"),
    "io": ("TextIOWrapper",),
    "json": ("loads",),
    "math": ("exp", "isnan", "nan"),
    "struct": ("pack", "unpack"),
    "typing": ("TYPE_CHECKING", "Any"),
    "unicodedata": ("normalize",),
}


def import_lines(needed: Collection[str]) -> list[str]:
    lines = [f"import {module}" for module in _MODULES if module in needed]
    for module, names in _NAMES_BY_MODULE.items():
        if used := [name for name in names if name in needed]:
            lines.append(f"from {module} import {', '.join(used)}")
    return lines
