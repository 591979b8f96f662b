"""Reading and writing XML. Nothing outside a file is ever read, and no entity is expanded."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from xml.etree import ElementTree
from xml.parsers import expat
from xml.sax.saxutils import escape

from c50compile.language.files import chunks_of, opened
from c50compile.support.bulk import in_bulk
from c50compile.support.errors import C50Error, LocatedError
from c50compile.support.limits import MAX_DEPTH
from c50compile.support.phrasing import shown

MAX_XML_DEPTH = MAX_DEPTH + 100  # The deepest tree, and what stands around it.
_MOST_INDENTS = 40  # Or a deep tree's file would be mostly spaces.
_CUT_OFF = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
    )
}
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
_KEPT_AS_REFERENCES = {'"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}


class Element(ElementTree.Element):
    """Its tag has no namespace, and its text is None if it is only white space."""

    __slots__ = ("file", "line")
    file: str
    line: int

    def children(self, *tags: str) -> list["Element"]:
        """Those with any of these tags, or all."""
        return [child for child in self if not tags or child.tag in tags]  # type: ignore[misc]

    def child(self, tag: str) -> "Element | None":
        return self.find(tag)  # type: ignore[return-value]

    def required_child(self, tag: str) -> "Element":
        if (child := self.child(tag)) is None:
            raise self.error(f"has no <{tag}>")
        return child

    def required(self, attribute: str) -> str:
        if (value := self.get(attribute)) is None:
            raise self.error(f"has no attribute {attribute}")
        return value

    def error(self, predicate: str) -> LocatedError:
        """Reads as `file:line: <tag> predicate`."""
        return LocatedError(f"<{self.tag}> {predicate}", self.file, self.line)


@in_bulk()
def read_xml(path: Path) -> Element:
    parser, file_name = expat.ParserCreate(namespace_separator=" "), str(path)
    parser.buffer_text = True
    document = Element("document")
    open_elements, tags, texts = [document], dict[str, str](), list[str]()

    def start(name: str, attributes: dict[str, str]) -> None:
        element = Element(tags.get(name) or tags.setdefault(name, name.rpartition(" ")[2]))
        element.attrib, element.file, element.line = attributes, file_name, parser.CurrentLineNumber
        if len(open_elements) > MAX_XML_DEPTH:
            raise element.error(f"is nested more than {MAX_XML_DEPTH:,} deep, which is the limit")
        open_elements[-1].append(element)
        open_elements.append(element)
        texts.clear()

    def end(name: str) -> None:
        element = open_elements.pop()
        if texts:
            text = "".join(texts)
            element.text = None if text.isspace() else text
            texts.clear()

    def refuse_declarations(*details: object) -> None:
        message = "<!DOCTYPE> is refused, as it can declare entities and name other files; take it out"
        raise LocatedError(message, file_name, parser.CurrentLineNumber)

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler, parser.StartDoctypeDeclHandler = texts.append, refuse_declarations
    with opened(path) as file:
        try:
            for chunk in chunks_of(file, path):
                parser.Parse(chunk)
            parser.Parse(b"", True)
        except expat.ExpatError as fault:
            message = f"this is not well-formed XML: {expat.ErrorString(fault.code)}"
            if fault.code in _CUT_OFF:
                message = "the file ends before its XML does; it may have been cut off, so copy it again"
            raise LocatedError(message, file_name, fault.lineno, fault.offset + 1) from None
        except C50Error:
            raise
        except (LookupError, ValueError):
            raise C50Error(f"{path} is in an encoding that cannot be read; save it as UTF-8") from None
    return document.children()[0]


class XmlWriter:
    """An element to a line. An attribute that is None is left out."""

    def __init__(self) -> None:
        self._lines = ['<?xml version="1.0" encoding="UTF-8"?>']
        self._open: list[str] = []

    @property
    def depth(self) -> int:
        return len(self._open)

    def start(self, tag: str, /, **attributes: str | None) -> None:
        self._add(f"<{_opening(tag, attributes)}>")
        self._open.append(tag)

    def end(self) -> None:
        self._add(f"</{self._open.pop()}>")

    @contextmanager
    def element(self, tag: str, /, **attributes: str | None) -> Iterator[None]:
        self.start(tag, **attributes)
        yield
        self.end()

    def leaf(self, tag: str, text: str | None = None, /, **attributes: str | None) -> None:
        opening = _opening(tag, attributes)
        if text is None:
            self._add(f"<{opening}/>")
        else:
            self._add(f"<{opening}>{_escaped(text, {chr(13): '&#13;'})}</{tag}>")

    def text(self) -> str:
        return "\n".join([*self._lines, ""])

    def _add(self, line: str) -> None:
        self._lines.append("  " * min(len(self._open), _MOST_INDENTS) + line)


def _opening(tag: str, attributes: dict[str, str | None]) -> str:
    given = ((name, value) for name, value in attributes.items() if value is not None)
    return tag + "".join(f' {name}="{_escaped(value, _KEPT_AS_REFERENCES)}"' for name, value in given)


def _escaped(text: str, references: dict[str, str]) -> str:
    if _NOT_IN_XML.search(text):
        raise C50Error(f"XML cannot hold the control character in {shown(text)}; rename it")
    return escape(text, references)
