"""The entry point that takes a plain array, with a place for each of the model's inputs."""

from typing import NamedTuple

from c50compile.targets.c.interface import Field, Interface
from c50compile.targets.c.spelling import signed
from c50compile.targets.c.storage import Storage


class ArrayEntry(NamedTuple):
    c_type: str
    loads: list[str]  # The statement that fills in each member.
    note: str
    needs_guard: bool = False  # Whether it alone needs a 64-bit double.
    clamps: bool = False  # Whether some members are whole numbers, and the array's are not.
    tests_nan: bool = False


def array_entry(interface: Interface) -> ArrayEntry:
    """The array has the members' own type if they share one, or else a type that holds them all."""
    fields = interface.given
    if len({field.storage for field in fields}) == 1 and all(field.member == field.name for field in fields):
        loads = [f"row.{field.name} = values[{field.position}];" for field in fields]
        return ArrayEntry(fields[0].c_type, loads, "Each value is as it would be in the struct.")
    c_type = "float" if all(map(_fits_float, fields)) else "double"
    whole = [field for field in fields if not field.storage.is_floating]
    loads = [_load(field, c_type, interface.prefix) for field in fields]
    note = "Give whole numbers where the struct has them." * bool(whole)
    note += " A level is its constant." * any(field.input.is_text for field in whole)
    note += " NaN is missing." * any(field.holding.takes_missing for field in fields)
    needs_guard = c_type == "double" and all(field.storage is not Storage.DOUBLE for field in fields)
    tests_nan = any(field.holding.takes_missing for field in whole)
    return ArrayEntry(c_type, loads, note.strip(), needs_guard, bool(whole), tests_nan)


def _fits_float(field: Field) -> bool:
    storage = field.storage
    return (
        storage.bits <= 16 or storage is Storage.FLOAT or (storage.is_discrete and not field.has_whole_levels)
    )


def _load(field: Field, c_type: str, prefix: str) -> str:
    value, member, storage = f"values[{field.position}]", f"row.{field.member}", field.storage
    if storage.is_floating:
        return f"{member} = {'' if storage == c_type else '(float)'}{value};"
    if storage.is_integer or field.has_whole_levels:
        least, greatest = (
            field.holding.limits if storage.is_integer else Storage.INT64.limits(with_sentinel=True)
        )
    else:
        least, greatest = -1, len(field.input.levels) + 1
    known = f"{prefix}_clamp({value}, {least if least > -(2**63) else signed(least)}, {greatest})"
    known = f"{prefix}_{field.name}_from_number({known}).code" if field.has_whole_levels else known
    if field.holding.takes_missing:
        known = f"({prefix}_is_nan(&{value}) ? (int64_t){field.missing} : {known})"
    return f"{member} = ({storage.c_type}){known};"
