"""The options of training, for every command that learns."""

from c50compile.cli.console import Command
from c50compile.cli.flags import flags
from c50compile.learn.options import LearnOptions
from c50compile.support.options import options_of


def learner_options(command: Command, *, name: str = "train", without: str = "") -> Command:
    """Add the options of training, and hand the command those that were given as `choices`."""
    offered = (own for own in options_of(LearnOptions, name).values() if own.name != without)
    return flags(offered, into="choices")(command)
