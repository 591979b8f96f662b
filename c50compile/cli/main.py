"""The entry point: finds the command, and turns errors into one line and an exit status."""

import importlib
import signal
import sys

import click

from c50compile import __version__
from c50compile.cli import console
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.phrasing import on_command_line
from c50compile.support.secrets import redacted

INTERRUPTED = 130

# Listed here so that --help need not import them.
SUMMARIES = {
    "build": "Train, compile to all four targets, and prove that they agree.",
    "train": "Learn a model from a table.",
    "predict": "Score a table.",
    "evaluate": "Measure a model on a table with known answers: error, AUC, gains.",
    "monitor": "Say whether new rows have drifted from those that a model was made on.",
    "show": "Describe a model, list its rules, or draw it.",
    "emit": "Compile a model to Python, SQL, C or ONNX.",
    "verify": "Run the compiled model for real, and compare every answer.",
    "import": "Read another tool's model, such as LightGBM's or a PMML file.",
    "check": "Find mistakes in a model file.",
    "fmt": "Lay a model file out in the canonical way.",
    "diff": "Say where two models differ.",
    "refit": "Recount a model's leaves and rules on new data.",
    "explain": "Say why rows got their predictions.",
    "report": "Write a model as one HTML page.",
    "rank": "Rank columns by what they tell about the target.",
    "bin": "Bin columns, with weight of evidence and information value.",
    "compare": "Cross-validate the learners side by side.",
    "warm": "Compile every learner now, as for a container image.",
}


def _unwind_when_stopped() -> None:
    """Being terminated or losing the terminal acts as Ctrl-C, which clears away drafts and servers."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # As by nohup.
        signal.signal(signal.SIGHUP, signal.default_int_handler)


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(SUMMARIES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in SUMMARIES:
            if (hint := suggestion(cmd_name, SUMMARIES)) and not ctx.resilient_parsing:
                ctx.fail(f'there is no command "{cmd_name}"{hint}')
            return None
        module = "import_" if cmd_name == "import" else cmd_name
        command: click.Command = importlib.import_module(f"c50compile.cli.commands.{module}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(SUMMARIES.items()))

    def invoke(self, ctx: click.Context) -> None:
        _unwind_when_stopped()
        spelling = on_command_line.set(True)
        try:
            with console.speaking():
                super().invoke(ctx)
        except click.UsageError as error:  # It quotes what was typed.
            raise click.UsageError(redacted(error.format_message()), error.ctx) from None
        except C50Error as error:
            self._fail(ctx, str(error))
        except OSError as error:
            cause = error.strerror or str(error)
            self._fail(ctx, f"{error.filename}: {cause}" if error.filename else cause)
        except ModuleNotFoundError as error:
            self._fail(
                ctx,
                f"this needs the package {error.name}; pip install it, "
                "or install c50compile with its dependencies",
            )
        except MemoryError:
            self._fail(ctx, "out of memory; use fewer rows or columns, or a larger machine")
        except KeyboardInterrupt:
            click.echo("interrupted", err=True)
            ctx.exit(INTERRUPTED)
        finally:
            on_command_line.reset(spelling)

    @staticmethod
    def _fail(ctx: click.Context, message: str) -> None:
        console.tell(f"error: {redacted(message)}")
        ctx.exit(console.COULD_NOT_RUN)


@click.group("c50compile", cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__)
def main() -> None:
    """Learn decision trees and rulesets, and compile them to Python, SQL, C and ONNX.

    Exit status: 0 done, 1 a check found a difference or fault, 2 bad input or could not run.
    """
