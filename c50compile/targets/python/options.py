"""The options of the Python target."""

import sys
from dataclasses import dataclass


@dataclass(frozen=True)
class PythonOptions:
    interpreter: str = sys.executable
