import shlex
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from c50compile.api.signatures import SIGNATURES
from c50compile.cli import console
from c50compile.cli.flags import Sectioned, flags, target_option
from c50compile.support.errors import C50Error


@click.command("compare", cls=Sectioned)
@click.argument("data", required=False)
@target_option
@console.output_option
@console.json_option
@click.option(
    "--algorithm",
    "learners",
    multiple=True,
    metavar="LEARNER",
    help='A learner, with any options of its own: "cart --max-depth 4". Repeat it. Default: all.',
)
@flags(SIGNATURES["Compare"], without="algorithm")
def command(
    data: str | None,
    target: str | None,
    output: Path | None,
    as_json: bool,
    learners: tuple[str, ...],
    options: dict[str, Any],
) -> None:
    """Cross-validate learners on DATA, and print their error, AUC, log loss, size and time, best first.

    Options of training apply to every learner that is compared.
    """
    from c50compile.api.choosing import compare

    result = compare(data, target, {learner: _options_of(learner) for learner in learners}, **options)
    text = (
        console.json_text([asdict(standing) for standing in result.standings]) if as_json else f"{result}\n"
    )
    console.deliver(text, output)


def _options_of(learner: str) -> Any:
    parser = click.command(add_help_option=False)(flags(SIGNATURES["Learner"])(lambda options: options))
    try:
        return parser.main(["--algorithm", *shlex.split(learner)], standalone_mode=False)
    except (click.UsageError, ValueError) as error:
        raise C50Error(f'--algorithm "{learner}": {error}') from None
