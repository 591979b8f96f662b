"""The options of the Python target."""

import sys
from dataclasses import dataclass

from c50compile.support.options import Options


@dataclass(frozen=True)
class PythonOptions(Options):
    interpreter: str = sys.executable
