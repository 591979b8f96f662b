"""Imported DMN tables against the answers of DMN's conformance kit.

    python -m benchmarks.dmn_cases FOLDER

Each `NAME.dmn` in the folder has its cases beside it, in `NAME-test-01.xml`.
"""

import argparse
import sys
from pathlib import Path

import c50compile
from benchmarks.common import print_table
from c50compile.exchange.markup import Element, read_xml


def value_of(holder: Element) -> object:
    value = holder.required_child("value")
    kind = next((text for name, text in value.attrib.items() if name.endswith(" type")), "")
    if value.text is None or kind.endswith("string"):
        return value.text
    return value.text == "true" if kind.endswith("boolean") else float(value.text)


def cases_by_output(path: Path) -> dict[str, list[tuple[dict[str, object], object]]]:
    cases: dict[str, list[tuple[dict[str, object], object]]] = {}
    for case in read_xml(path).children("testCase"):
        row = {node.required("name"): value_of(node) for node in case.children("inputNode")}
        for result in case.children("resultNode"):
            decision, expected = result.required("name"), result.required_child("expected")
            parts = {f"{decision}.{part.get('name')}": part for part in expected.children("component")}
            for output, holder in (parts or {decision: expected}).items():
                cases.setdefault(output, []).append((row, value_of(holder)))
    return cases


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    lines = []
    for path in sorted(parser.parse_args().folder.glob("*.dmn")):
        for output, cases in cases_by_output(path.with_name(f"{path.stem}-test-01.xml")).items():
            rows, expected = zip(*cases, strict=True)
            columns = {name: [row[name] for row in rows] for name in rows[0]}
            answers = c50compile.from_dmn(path, output).predict(columns)
            wrong = sum(answer != right for answer, right in zip(answers, expected, strict=True))
            lines.append((path.stem, output, len(cases), wrong))
    print_table(("file", "output", "cases", "wrong"), lines)
    if not lines or any(wrong for *_, wrong in lines):
        sys.exit("there are no cases, or some answers are wrong")


if __name__ == "__main__":
    main()
