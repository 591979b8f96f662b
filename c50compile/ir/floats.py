"""Where float32 values lie among doubles, and rounding figures so that they read well."""

import math
import struct

_FLOAT32 = struct.Struct("<f")
_BITS = struct.Struct("<i")
FLOAT32_MAX = float.fromhex("0x1.fffffep127")
_ROUNDS_TO_INFINITY = float.fromhex("0x1.ffffffp127")
COUNT_DIGITS = 6


def significant(number: float, digits: int = 12) -> float:
    """By default it loses only the noise that adding up leaves behind."""
    return float(f"{number:.{digits}g}")


def rounded(count: float) -> float:
    """A count as a model file holds it. Its whole part is never rounded."""
    return float(round(count)) if count >= 10**COUNT_DIGITS else significant(count, COUNT_DIGITS)


def to_float32(number: float) -> float:
    """The nearest float32, as a cast in C gives it."""
    if abs(number) >= _ROUNDS_TO_INFINITY:
        return math.copysign(math.inf, number)
    return float(_FLOAT32.unpack(_FLOAT32.pack(number))[0])


def float32_above(single: float) -> float:
    """The float32 after this one."""
    if single == math.inf:
        return single
    (bits,) = _BITS.unpack(_FLOAT32.pack(single + 0.0))
    return float(_FLOAT32.unpack(_BITS.pack(bits + 1 if bits >= 0 else bits - 1))[0]) + 0.0


def float32_below(single: float) -> float:
    return 0.0 - float32_above(-single)


def float32_at_most(bound: float) -> float:
    """The greatest float32 that is `<= bound`: the same cut, for values that are float32 already."""
    single = to_float32(bound)
    return single if single <= bound else float32_below(single)


def last_double_of(single: float) -> float:
    """The greatest double that rounds to this float32."""
    if single == math.inf:
        return single
    if single == -math.inf:
        return -_ROUNDS_TO_INFINITY
    middle = _ROUNDS_TO_INFINITY if single == FLOAT32_MAX else (single + float32_above(single)) / 2
    return middle if to_float32(middle) == single else math.nextafter(middle, -math.inf)
