"""Write the options out as Python's types, for editors and type checkers, which cannot run a declaration.

Run `python scripts/spell_out_options.py` after changing an option. A test fails until that is done.
"""

import runpy
import subprocess
import sys
from collections.abc import Callable, Mapping
from pathlib import Path

from c50compile.api.signatures import SIGNATURES
from c50compile.support.options import Option

ROOT = Path(__file__).parents[1]

_FEWEST_INHERITED = 3
_HEADER = '''"""{}

Written by scripts/spell_out_options.py from the options' declarations. Do not edit it.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, TypedDict

from c50compile.api.arguments import CostsLike, Data, PathLike, WeightsLike
'''


def sources() -> dict[Path, str]:
    # Importing it would import the estimators, and with them the very file that is to be written.
    parameters = runpy.run_path(str(ROOT / "c50compile/sklearn/signatures.py"))["PARAMETERS"]
    return {
        ROOT / "c50compile/api/keywords.py": _module(
            "The keywords of the Python API's calls.",
            SIGNATURES,
            lambda name, bases: f"class {name}({', '.join(bases or ['TypedDict'])}, total=False):",
            lambda option: f"{option.name}: {option.type_text}",
        ),
        ROOT / "c50compile/sklearn/parameters.py": _module(
            "The estimators' parameters, of which dataclass makes their constructors.",
            {f"Of{name}": options for name, options in parameters.items()},
            lambda name, bases: (
                f"@dataclass(kw_only=True, eq=False, repr=False)\nclass {name}({', '.join(bases)}):"
            ),
            lambda option: f"{option.name}: {option.type_text} = {option.default!r}",
        ),
    }


def _module(
    about: str,
    classes: Mapping[str, Mapping[str, Option]],
    heading: Callable[[str, list[str]], str],
    line: Callable[[Option], str],
) -> str:
    """A class inherits from the largest earlier ones that it holds whole."""
    text, earlier = _HEADER.format(about), dict[str, set[str]]()
    for name, options in classes.items():
        lines = [line(option) for option in options.values()]
        rest, bases = set(lines), []
        for base in sorted(earlier, key=lambda base: -len(earlier[base])):
            if len(earlier[base]) >= _FEWEST_INHERITED and earlier[base] <= rest:
                rest -= earlier[base]
                bases.append(base)
        body = [each for each in lines if each in rest] or ["pass"]
        text += f"\n\n{heading(name, bases)}\n" + "".join(f"    {each}\n" for each in body)
        earlier[name] = set(lines)
    return _through_ruff(_through_ruff(text, "check", "--fix-only", "--select=F401,I,UP"), "format")


def _through_ruff(text: str, *arguments: str) -> str:
    command = [sys.executable, "-m", "ruff", *arguments, "--quiet", "--stdin-filename=c50compile/_.py", "-"]
    return subprocess.run(command, input=text, cwd=ROOT, check=True, capture_output=True, text=True).stdout


if __name__ == "__main__":
    for path, source in sources().items():
        path.write_text(source, encoding="utf-8")
