"""Loops that read the digits of many texts, which lie as `text_kernels` describes."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from c50compile.data.text_kernels import EACH_BYTE, TOP_BITS, WORD, Bytes, Offsets, unsigned, word_at
from c50compile.support.kernels import lean_kernel, signed, subkernel

_PLUS, _MINUS, _ZERO, _LOWER_E, _UPPER_E = b"+-0eE"
_WIDEST_EXPONENT = 250  # Nothing below overflows or underflows up to here.
_FULL_MANTISSA, _ROOM_FOR_A_WORD = unsigned(10**18), unsigned(10**11)


def _as_two_doubles(exact: Fraction) -> tuple[float, float]:
    return float(exact), float(exact - Fraction(float(exact)))


_POWERS_OF_TEN = np.array(
    [_as_two_doubles(Fraction(10) ** power) for power in range(-_WIDEST_EXPONENT, _WIDEST_EXPONENT + 1)]
)


@lean_kernel
def read_fields(
    data: Bytes, starts: Offsets, shapes: Offsets, spans: Offsets, fields: NDArray[np.int32]
) -> None:
    """`fields[f, i]` becomes the whole number that lies at `spans[shapes[i], f]` within text i."""
    for text in range(len(starts)):
        shape = unsigned(shapes[text])
        for field in range(len(fields)):
            at, end, number = starts[text] + spans[shape, field, 0], starts[text] + spans[shape, field, 1], 0
            while at < end:
                at, number = at + 1, number * 10 + data[unsigned(at)] - _ZERO
            fields[field, text] = number


@lean_kernel
def read_numerals(
    data: Bytes, starts: Offsets, ends: Offsets, mark: int, numbers: NDArray[np.float64]
) -> tuple[int, int, bool]:
    """The doubles that unadorned numerals such as -1.5e3 stand for. Any other text gives NaN.

    Returns how many are numerals, how many are empty, and whether some are digits that start with a zero.
    """
    read, empty, has_leading_zero = 0, 0, False
    for text in range(len(numbers)):
        start, end = starts[text], ends[text]
        numbers[text] = np.nan
        if start == end:
            empty += 1
            continue
        first = data[unsigned(start)]
        whole_start = start + _is_sign(first)
        at, mantissa, dropped = _digits(data, whole_start, end, unsigned(0))
        has_leading_zero |= (at == end) & (first == _ZERO) & (end - start > 1)
        digit_count, exponent = at - whole_start, dropped
        if at < end and data[unsigned(at)] == mark:
            fraction_start = at + 1
            at, mantissa, dropped = _digits(data, fraction_start, end, mantissa)
            digit_count += at - fraction_start
            exponent -= at - fraction_start - dropped
        if at + 1 < end and (data[unsigned(at)] == _LOWER_E or data[unsigned(at)] == _UPPER_E):
            after = data[unsigned(at + 1)]
            power_start = at + 1 + _is_sign(after)
            at, power, _ = _digits(data, power_start, end, unsigned(0))
            if at == power_start or power > _WIDEST_EXPONENT:
                continue
            exponent += -signed(power) if after == _MINUS else signed(power)
        if digit_count and at == end and abs(exponent) <= _WIDEST_EXPONENT:
            numbers[text] = (1 - 2 * (first == _MINUS)) * _nearest_double(mantissa, exponent)
            read += numbers[text] == numbers[text]
    return read, empty, has_leading_zero


@subkernel
def _is_sign(byte: int) -> bool:
    return (byte == _MINUS) | (byte == _PLUS)


@subkernel
def _digits(data: Bytes, at: int, end: int, number: np.uint64) -> tuple[int, np.uint64, int]:
    """Append the digits from `at` to `number`. Gives where they end, it, and how many did not fit."""
    while at + WORD <= end and number < _ROOM_FOR_A_WORD:
        digits = word_at(data, at) ^ unsigned(_ZERO) * EACH_BYTE
        if (digits + unsigned(0x7F - 9) * EACH_BYTE | digits) & TOP_BITS:  # Some byte is over 9.
            break
        at, number = at + WORD, number * unsigned(10**WORD) + _value(digits)
    dropped = 0
    while at < end:
        digit = unsigned(data[unsigned(at)]) - unsigned(_ZERO)
        if digit > unsigned(9):
            break
        if number < _FULL_MANTISSA:
            number = number * unsigned(10) + digit
        else:
            dropped += 1
        at += 1
    return at, number, dropped


@subkernel
def _value(digits: np.uint64) -> np.uint64:
    """Of eight digits, a byte each. Neighbours are joined into pairs, then fours, then one number."""
    pairs = digits * unsigned(10) + (digits >> unsigned(8)) & unsigned(0x00FF00FF00FF00FF)
    fours = pairs * unsigned(100) + (pairs >> unsigned(16)) & unsigned(0x0000FFFF0000FFFF)
    return fours * unsigned(10_000) + (fours >> unsigned(32)) & unsigned(0xFFFFFFFF)


@subkernel
def _nearest_double(mantissa: np.uint64, exponent: int) -> float:
    """Of mantissa * 10^exponent, by Dekker's (1971) exact product. NaN if it is too near a tie to tell."""
    whole = float(mantissa)
    rest = float(np.int64(mantissa - unsigned(whole)))
    power, power_rest = _POWERS_OF_TEN[exponent + _WIDEST_EXPONENT]
    product = whole * power
    (a, b), (c, d) = _halves(whole), _halves(power)
    error = a * c - product + a * d + b * c + b * d + whole * power_rest + rest * power
    doubt = product * (2.0**-58 if mantissa >= _FULL_MANTISSA else 2.0**-90)  # Digits may have been dropped.
    nearest: float = product + (error + doubt)
    return nearest if nearest == product + (error - doubt) else np.nan


@subkernel
def _halves(number: float) -> tuple[float, float]:
    scaled = number * (2.0**27 + 1)
    high = scaled - (scaled - number)
    return high, number - high
