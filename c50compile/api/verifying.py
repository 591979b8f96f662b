"""From a model and the user's options to a verification."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from c50compile.api.arguments import Data, path_of, reading_of
from c50compile.api.options import VerifyOptions
from c50compile.data.options import ReadOptions
from c50compile.ir.model import Definition
from c50compile.support.errors import C50Error
from c50compile.support.options import taken_from
from c50compile.support.phrasing import named, option
from c50compile.targets.registry import options_of_targets
from c50compile.verify.results import Verification
from c50compile.verify.run import rows_in, verify_data
from c50compile.verify.subjects import subjects


def verify(model: Definition, data: Data, options: Mapping[str, Any]) -> Verification:
    own, reading = taken_from(VerifyOptions, options), reading_of(data, options, "verify")
    if own.against is not None:
        return _against(model, data, options, own, reading)
    files = [path_of(file) for file in ([own.file] if isinstance(own.file, str | PathLike) else own.file)]
    for file in files:
        if not file.is_file():
            raise C50Error(f"there is no file {file} to check")
    if files:
        _refuse_emitting(options)
    for_targets = options_of_targets("verify").keys() & options.keys() - {"dialect"}
    checked = subjects(
        own.to, files, own.dialect, own.sample, **{name: options[name] for name in for_targets}
    )
    return verify_data(
        model, checked, data, reading, library=not own.to and not files, most_probes=own.probes
    )


def _against(
    model: Definition, data: Data, options: Mapping[str, Any], own: VerifyOptions, reading: ReadOptions
) -> Verification:
    from c50compile.verify.original.base import Origin
    from c50compile.verify.original.checking import verify_against

    for name in sorted(options.keys() & {"to", "file", "sample", *options_of_targets("verify")}):
        raise C50Error(f"{option('against')} checks no target; leave out {named(name, options[name])}")
    source = path_of(own.against) if isinstance(own.against, str | PathLike) else own.against
    return verify_against(model, Origin(source), rows_in(data, model, reading), own.probes)


def _refuse_emitting(options: Mapping[str, Any]) -> None:
    """A file is checked as it stands. Only the options that say how to run it have any effect."""
    running = {"dialect", "connect", "table", "column", "cpu"}
    if "cpu" in options:
        running.add("optimize")  # It chooses the level of that core's compiler.
    for name in sorted(options.keys() & options_of_targets("emit").keys() - running):
        raise C50Error(
            f"{named(name, options[name])} shapes code that is emitted, "
            f"and {option('file')} is checked as it is; leave it out"
        )
