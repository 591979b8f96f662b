from pathlib import Path

from click.testing import CliRunner

from c50compile.cli.main import main

ROOT = Path(__file__).parents[2]
PENGUINS = ROOT / "examples" / "penguins.csv"


def run(*arguments, status=0, input=None):
    """Run a command in this process, and check its exit status unless that is None.
    The result has `stdout`, `stderr` and `exit_code`. A traceback fails the test."""
    result = CliRunner().invoke(main, [str(part) for part in arguments], input=input, catch_exceptions=False)
    assert status is None or result.exit_code == status, result.output
    return result
