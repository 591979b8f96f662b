"""Numba's argument types as JSON, so that a kernel can be compiled before there is data to call it with."""

import pkgutil
from typing import Any

import numba
import numpy as np
from numba import types

Described = Any  # Text for a scalar or for a type in `Named`, and otherwise a list.
Named = dict[str, Described]  # Named tuples and records, which many kernels share.


def described(type: Any, named: Named) -> Described:
    """Adds to `named` what the description refers to."""
    if isinstance(type, types.Array):
        return ["array", described(type.dtype, named), type.ndim, type.layout, not type.mutable]
    if isinstance(type, types.Record):
        fields = [
            [name, type.dtype[name].base.str, list(type.dtype[name].shape)] for name in type.dtype.names
        ]
        return _interned("record", ["record", fields, type.aligned], named)
    if isinstance(type, types.BaseTuple):
        members = [described(member, named) for member in type]
        if not isinstance(type, types.BaseNamedTuple):
            return ["tuple", members]
        home = f"{type.instance_class.__module__}:{type.instance_class.__name__}"
        return _interned(type.instance_class.__name__, ["named", home, members], named)
    return str(type)


def _interned(stem: str, description: Described, named: Named) -> str:
    names = (f"{stem}{number or ''}" for number in range(len(named) + 1))
    return next(name for name in names if named.setdefault(name, description) == description)


def type_of(description: Described, named: Named) -> Any:
    match description:
        case ["array", item, dimensions, layout, readonly]:
            return types.Array(type_of(item, named), dimensions, layout, readonly)
        case ["record", fields, aligned]:
            return numba.from_dtype(np.dtype([(*field[:2], tuple(field[2])) for field in fields], aligned))
        case ["tuple", members]:
            return types.Tuple([type_of(member, named) for member in members])
        case ["named", home, members]:
            members = [type_of(member, named) for member in members]
            return types.BaseTuple.from_types(members, pkgutil.resolve_name(home))
    return type_of(named[description], named) if description in named else getattr(types, description)
