import click

from c50compile.cli import console
from c50compile.support.phrasing import counted


@click.command("warm")
def command() -> None:
    """Compile every learner and the scorer now, on all cores, so that no later command waits for it.

    Run it when you build a container image. NUMBA_CACHE_DIR names another place for the result.
    """
    from c50compile.support.precompile import warm

    count = warm()
    console.tell(f"compiled {counted(count, 'kernel')}" if count else "every kernel is compiled already")
