"""Names, text and numbers as C writes them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache

from c50compile.ir.floats import to_float32

_KEYWORDS = """
    alignas alignof and and_eq asm auto bitand bitor bool break case catch char class co_await co_return
    co_yield compl concept const const_cast consteval constexpr constinit continue decltype default delete
    do double dynamic_cast else enum explicit export extern false float for friend goto if inline int long
    mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public register
    reinterpret_cast requires restrict return short signed sizeof static static_assert static_cast struct
    switch template this thread_local throw true try typedef typeid typename typeof typeof_unqual union
    unsigned using virtual void volatile while xor xor_eq
"""
# Compilers and common headers define these, in lower case, as macros.
_MACROS = """
    complex emit errno far i386 imaginary interface linux math_errhandling mips near noreturn pascal signals
    slots small sparc stderr stdin stdout sun unix
"""
_RESERVED = frozenset((_KEYWORDS + _MACROS).split())
_SIGNS = {"<=": " le ", ">=": " ge ", "<": " lt ", ">": " gt ", "+": " plus ", "%": " percent "}
_NEARLY_HALF = Fraction(1, 2) - Fraction(1, 2**11)
_NEGLIGIBLE_PROBABILITY = 1e-30
_LINE_WIDTH = 110
_LONGEST_WORD = 48
_LONGEST_STRING = 4095  # All that C99 promises.


def word(text: str) -> str:
    """Lower-case ASCII words joined by underscores. It can be empty, or start with a digit."""
    text = re.sub(r"^-(?=\d)", "minus ", unicodedata.normalize("NFKD", text.casefold()))
    text = re.sub(r"[<>]=?|[+%]", lambda sign: _SIGNS[sign[0]], text).encode("ascii", "ignore").decode()
    return "_".join(re.findall(r"[a-z0-9]+", text.lower()))[:_LONGEST_WORD].rstrip("_")


def member_name(text: str, position: int) -> str:
    name = word(text) or str(position + 1)
    if name[0].isdigit():
        return f"input_{name}"
    return f"{name}_value" if name in _RESERVED or name.endswith("_t") else name


def prefix_of(stem: str) -> str:
    """What every name of a model starts with, from its file's name."""
    name = "_".join(re.findall(r"[A-Za-z0-9]+", stem))
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


class Names:
    """Hands out each identifier once."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._uses = dict.fromkeys(taken, 1)

    def claim(self, wanted: str) -> str:
        name = wanted
        while name in self._uses:
            self._uses[wanted] += 1
            name = f"{wanted}_{self._uses[wanted]}"
        self._uses[name] = 1
        return name


def comment(text: str) -> str:
    """Text that cannot end its comment, start another, or form a trigraph."""
    if not text.isprintable() or "\\" in text:
        text = repr(text)[1:-1]
    if "/" not in text and "?" not in text:
        return text
    return re.sub(r"(?<=\*)(?=/)|(?<=/)(?=\*)|(?<=\?)(?=\?)", r"\\", text)


def text_bytes(text: str) -> bytes:
    """UTF-8, but with a NUL as the two bytes that Java uses, since it would end a C string."""
    return text.encode("utf-8", "surrogatepass").replace(b"\0", b"\xc0\x80")


def bytes_text(data: bytes) -> str:
    return data.replace(b"\xc0\x80", b"\0").decode("utf-8", "surrogatepass")


def string(text: str) -> str:
    data = text_bytes(text)
    escaped = re.sub(rb'[^ -~]|["\\?]', lambda byte: b"\\%03o" % byte[0][0], data)
    return f'"{escaped.decode()}"'


def is_overlong(text: str) -> bool:
    return len(text_bytes(text)) > _LONGEST_STRING


def unsigned(number: int) -> str:
    return f"{number}u" if number < 2**16 else f"0x{number:X}u" + "ll" * (number >= 2**32)


def signed(number: int) -> str:
    """A type's least number has no literal of its own, since its size is too large for the type."""
    if number in (-(2**15), -(2**31), -(2**63)):
        return f"({number + 1}{'ll' * (number < -(2**31))} - 1)"
    return f"({number})" if number < 0 else str(number)


def unsigned_type(greatest: int, least_bits: int = 8) -> str:
    return next(f"uint{bits}_t" for bits in (8, 16, 32, 64) if bits >= least_bits and greatest < 2**bits)


@lru_cache(maxsize=2**16)
def float_literal(single: float) -> str:
    """The shortest decimal that a compiler reads back as this finite float32."""
    for digits in range(6, 18):
        near = float(f"{single:.{digits}g}")
        # The compiler rounds the decimal once, so it must not lie where rounding twice could differ.
        if all(to_float32(math.nextafter(near, side)) == single for side in (-math.inf, math.inf)):
            break
    return f"{near + 0.0!r}f"


@lru_cache(maxsize=2**16)
def double_literal(number: float) -> str:
    """The shortest decimal, unless a compiler that first rounds it to x87's 64 bits could then misread it."""
    text = repr(number + 0.0)
    error = Fraction(text) - Fraction(number)
    neighbour = math.nextafter(number, math.inf if error > 0 else -math.inf)
    is_marginal = (
        error and abs(error) > Fraction(min(abs(neighbour - number), math.ulp(number))) * _NEARLY_HALF
    )
    return f"{number:#.20g}" if is_marginal else text


def real_literal(number: float, c_type: str) -> str:
    return float_literal(to_float32(number)) if c_type == "float" else double_literal(number)


def probability_literal(share: float) -> str:
    return f"{float(f'{share:.7g}')!r}f" if share > _NEGLIGIBLE_PROBABILITY else "0"


def wrapped(items: Iterable[str], joint: str = ", ", width: int = _LINE_WIDTH) -> list[str]:
    """As many items on each line as fit. Every line but the last ends in the joint."""
    lines: list[str] = []
    for item in items:
        if lines and len(lines[-1]) + len(joint) + len(item) <= width:
            lines[-1] += joint + item
        else:
            lines.append(item)
    return [line + joint.rstrip() for line in lines[:-1]] + lines[-1:]
