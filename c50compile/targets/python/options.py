"""The options of the Python target."""

import sys
from dataclasses import dataclass
from typing import Literal

from c50compile.support.options import Options, declare


@dataclass(frozen=True)
class PythonOptions(Options):
    script: bool = declare(True, "Let the module score CSV when it is run as a script.", commands=("emit",))
    optimize: Literal["size", "speed"] | None = declare(None, "What to favour over readability.")
    interpreter: str = sys.executable
