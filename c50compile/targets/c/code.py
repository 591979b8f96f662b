"""Putting a C file together from the model's own functions and the parts that they use.

A part is a template. Python and templates alike get its C name from `use`, and that is also what puts it in
the file, once, before its first user. So a file has all the support code that it needs, and no more.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from c50compile.support.templates import render


class _Section(NamedTuple):
    template: str
    values: Mapping[str, object]
    part: tuple[str, str] | None = None  # The arguments of `use`.


class Action(NamedTuple):
    """What to do at a leaf, or when a rule holds."""

    statements: str
    note: str = ""

    @property
    def alone(self) -> str:
        return self.statements + self._comment

    @property
    def guarded(self) -> str:
        """As it stands after an `if`."""
        return self.braced if "; " in self.statements else self.alone

    @property
    def braced(self) -> str:
        return f"{{ {self.statements} }}{self._comment}"

    @property
    def _comment(self) -> str:
        return f" /* {self.note} */" if self.note else ""


class Code:
    def __init__(self, prefix: str) -> None:
        self.prefix = prefix
        self.parts: set[tuple[str, str]] = set()  # Those in the file, once `text` has run.
        self._asked: list[_Section] = []
        self._used: set[tuple[str, str]] = set()

    def use(self, part: str, of: str = "") -> str:
        """The name that a part defines. One that comes in a version for each type is told which by `of`."""
        if (part, of) not in self._used:
            self._used.add((part, of))
            self._asked.append(_Section(part if "/" in part else f"parts/{part}", {"of": of}, (part, of)))
        return "_".join(filter(None, (self.prefix, of, part.rpartition("/")[2])))

    def need(self, part: str, of: str = "") -> str:
        """For a part that defines macros, which are named in other ways. It prints as nothing."""
        self.use(part, of)
        return ""

    def add(self, template: str, /, **values: object) -> None:
        self._asked.append(_Section(template, values))

    def function(
        self, returns: str, name: str, parameters: str, lines: Sequence[str], note: str = ""
    ) -> None:
        """A function of a row and `parameters`. Only `predict` is seen from outside."""
        reads_row = any("row->" in line or "(row" in line for line in lines)
        self.add(
            "function",
            returns=returns,
            name=name,
            parameters=parameters,
            lines=lines if reads_row else ["(void)row;", *lines],
            note=note,
        )

    def text(self, values: Mapping[str, object]) -> str:
        """It is rendered last, when every table is complete."""
        values = {**values, "use": self.use, "need": self.need}
        sections, used, texts = self._asked, self._used, []
        self.parts = set()

        def write(section: _Section) -> None:
            if section.part in self.parts:
                return
            if section.part is not None:
                self.parts.add(section.part)
            self._asked, self._used = [], set()
            text = render(f"c/{section.template}.c.j2", **values, **section.values)
            for needed in self._asked:
                write(needed)
            texts.append(text.strip("\n"))

        for section in sections:
            write(section)
        self._asked, self._used = sections, used
        return "\n\n".join(texts)
