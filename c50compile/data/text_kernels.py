"""Loops over texts that lie in one array of bytes, each from `starts[i]` up to `ends[i]`."""

from fractions import Fraction

import numpy as np
from numpy.typing import NDArray

from c50compile.kernels import lean_kernel, subkernel

Bytes = NDArray[np.uint8]
Words = NDArray[np.uint64]
Offsets = NDArray[np.int64]
Numbers = NDArray[np.int32]

_MIXER = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio, as in Knuth's multiplicative hashing.
_SPACE, _PLUS, _MINUS, _ZERO, _LOWER_E, _UPPER_E = b" +-0eE"
_WIDEST_EXPONENT = 250  # Nothing below overflows or underflows up to here.
_FULL_MANTISSA = np.uint64(10**18)
_u = np.uint64  # An unsigned index is not checked for being negative.


def _as_two_doubles(exact: Fraction) -> tuple[float, float]:
    return float(exact), float(exact - Fraction(float(exact)))


_POWERS_OF_TEN = np.array(
    [_as_two_doubles(Fraction(10) ** power) for power in range(-_WIDEST_EXPONENT, _WIDEST_EXPONENT + 1)]
)


@lean_kernel
def pack_fields(records: Bytes, firsts: Offsets, widths: Offsets, sizes: Numbers, data: Bytes) -> None:
    """Copy NUL-padded fields to `data`, column after column, without padding or leading spaces.

    `sizes` is [columns, rows]. It is -1 for a cell that fills its field, and so may have been cut short.
    """
    end = _u(0)
    for column in range(len(firsts)):
        for row in range(len(records)):
            record, at, start = records[row], _u(firsts[column]), end
            last = at + _u(widths[column] - 1)
            if record[last]:
                sizes[column, row] = -1
                continue
            while record[at] == _SPACE:
                at += _u(1)
            while record[at]:
                data[end] = record[at]
                at, end = at + _u(1), end + _u(1)
            sizes[column, row] = end - start


@lean_kernel
def place_texts(
    data: Bytes, starts: Offsets, ends: Offsets, after: int, cursors: Offsets, lines: Bytes
) -> None:
    """Write text i and then the byte `after` at `cursors[i]`, which moves on past them."""
    for text in range(len(cursors)):
        cursor = _u(cursors[text])
        for at in range(_u(starts[text]), _u(ends[text])):
            lines[cursor] = data[at]
            cursor += _u(1)
        lines[cursor], cursors[text] = after, cursor + _u(1)


def words_of(data: bytes | memoryview) -> Words:
    """Item i is the eight bytes from byte i."""
    data = data if len(data) >= 8 else bytes(data).ljust(8)
    words: Words = np.ndarray(len(data) - 7, "<u8", data, strides=(1,))
    words.flags.writeable = False  # Or a kernel would be compiled for each case.
    return words


@subkernel
def _piece(words: Words, start: int, end: int) -> np.uint64:
    """Up to seven bytes, with their number in the eighth."""
    size = _u(min(end - start, 7))
    at = min(start, len(words) - 1)  # The last texts lie further into the last word.
    word: np.uint64 = words[_u(at)] >> _u(8 * (start - at) & 63)
    return word & ((_u(1) << _u(8) * size) - _u(1)) | size << _u(56)


@lean_kernel
def number_texts(
    words: Words, starts: Offsets, ends: Offsets, rows: Numbers, firsts: Offsets, keys: Words, slots: Numbers
) -> int:
    """Number the distinct texts in `rows`, and note in `firsts` where each first occurs.

    Gives their count, or -1 if `firsts` is too short. `slots` is an empty hash table, a power of 2 long.
    """
    count, mask = 0, _u(len(slots) - 1)
    for row in range(len(rows)):
        start, end = starts[row], ends[row]
        key = _piece(words, start, end)
        for at in range(start + 7, end, 7):
            key = (key ^ key >> _u(29)) * _MIXER + _piece(words, at, end) | _u(1 << 63)
        slot = (key ^ key >> _u(29)) * _MIXER >> _u(32) & mask
        while slots[slot]:
            known = _u(slots[slot] - 1)
            is_same = keys[known] == key
            if is_same and end - start > 7:  # A shorter text is its own key.
                shift = starts[firsts[known]] - start
                is_same = ends[firsts[known]] == end + shift
                for at in range(start, end, 7):
                    is_same = is_same and _piece(words, at, end) == _piece(words, at + shift, end + shift)
            if is_same:
                break
            slot = slot + _u(1) & mask
        if not slots[slot]:
            if count == len(firsts):
                return -1
            firsts[count], keys[count] = row, key
            count += 1
            slots[slot] = count
        rows[row] = slots[slot] - 1
    return count


@lean_kernel
def read_numerals(
    data: Bytes, starts: Offsets, ends: Offsets, mark: int, numbers: NDArray[np.float64]
) -> None:
    """The doubles that unadorned numerals such as -1.5e3 stand for. Any other text gives NaN."""
    for text in range(len(numbers)):
        numbers[text] = np.nan
        at, end = _u(starts[text]), _u(ends[text])
        if at == end:
            continue
        sign = -1.0 if data[at] == _MINUS else 1.0
        at += _u((data[at] == _MINUS) | (data[at] == _PLUS))
        mantissa, exponent, has_digit, is_fraction = _u(0), 0, False, False
        while at < end:
            digit = _u(data[at]) - _u(_ZERO)
            if digit < _u(10):
                has_digit = True
                if mantissa < _FULL_MANTISSA:
                    mantissa = mantissa * _u(10) + digit
                    exponent -= is_fraction
                else:
                    exponent += not is_fraction
            elif data[at] == mark and not is_fraction:
                is_fraction = True
            else:
                break
            at += _u(1)
        if has_digit and at < end and (data[at] == _LOWER_E or data[at] == _UPPER_E) and at + _u(1) < end:
            at += _u(1)
            direction, power, has_digit = -1 if data[at] == _MINUS else 1, 0, False
            at += _u((data[at] == _MINUS) | (data[at] == _PLUS))
            while at < end and _u(data[at]) - _u(_ZERO) < _u(10) and power < _WIDEST_EXPONENT:
                power, has_digit, at = power * 10 + data[at] - _ZERO, True, at + _u(1)
            exponent += direction * power
        if has_digit and at == end and abs(exponent) <= _WIDEST_EXPONENT:
            numbers[text] = sign * _nearest_double(mantissa, exponent)


@subkernel
def _nearest_double(mantissa: np.uint64, exponent: int) -> float:
    """Of mantissa * 10^exponent, by Dekker's (1971) exact product. NaN if it is too near a tie to tell."""
    whole = float(mantissa)
    rest = float(np.int64(mantissa - _u(whole)))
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
