"""From a model and the user's options to a target's files."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from c50compile.api.options import OutputOptions
from c50compile.exchange.exporting import FORMATS, exported
from c50compile.ir.model import Definition
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs, Plan
from c50compile.support.errors import C50Error
from c50compile.support.files import is_stream, one_command, write_files, write_into
from c50compile.support.options import options_of, taken_from
from c50compile.support.phrasing import named, option
from c50compile.targets.base import Files
from c50compile.targets.registry import backends


def outputs_of(options: Mapping[str, Any]) -> Outputs:
    wanted = taken_from(OutputOptions, options)
    return Outputs(wanted.proba, wanted.reason, wanted.prefix, wanted.factors or 0)


class Emitter:
    """A target with its options, which are checked before there is a model to wait for."""

    def __init__(self, target: str, options: Mapping[str, Any]) -> None:
        own = {name: value for name, value in options.items() if name not in options_of(OutputOptions)}
        self._outputs = outputs_of(options)
        if target == "c" and self._outputs.prefix:
            raise C50Error(
                f"{option('prefix')} has no effect on C, whose names start with the name of its file; "
                "choose that instead"
            )
        (self.backend,) = backends([target], **own)
        self.suffix = self.backend.suffix

    def plan(self, model: Definition, fingerprint: str) -> Plan:
        return lower(model, self._outputs, fingerprint)

    def files(self, model: Definition, fingerprint: str, file_name: str | None = None) -> Files:
        name = f"model{self.suffix}" if file_name is None else file_name
        return self._emit(model, self.plan(model, fingerprint), name)

    def _emit(self, model: Definition, plan: Plan, name: str) -> Files:
        return self.backend.emit(plan, name)

    @one_command()
    def write(self, model: Definition, fingerprint: str, path: Path) -> Files:
        """Write the file named, and any that go beside it."""
        if is_stream(path):
            files = self.files(model, fingerprint)
            write_files({path: only_file(files)})
        else:
            files = self.files(model, fingerprint, path.name)
            write_into(path.parent, files, named=path.name)
        return files


class Exporter:
    """Another tool's format. It has no options."""

    def __init__(self, format: str, options: Mapping[str, Any]) -> None:
        for name, value in options.items():
            raise C50Error(f"{named(name, value)} does not apply to {FORMATS[format].title}; leave it out")
        self._format, self.suffix = format, FORMATS[format].suffixes[0]

    def files(self, model: Definition, fingerprint: str, file_name: str | None = None) -> Files:
        name = file_name or f"model{self.suffix}"
        return {name: exported(model, self._format, name)}

    @one_command()
    def write(self, model: Definition, fingerprint: str, path: Path) -> Files:
        files = self.files(model, fingerprint, None if is_stream(path) else path.name)
        write_files({path: only_file(files)})
        return files


def emitter_for(target: str, options: Mapping[str, Any]) -> Emitter | Exporter:
    return Exporter(target, options) if target in FORMATS else target_emitter(target, options)


def target_emitter(target: str, options: Mapping[str, Any]) -> Emitter:
    if target != "sql":
        return Emitter(target, options)
    from c50compile.api.sql_emitting import SqlEmitter

    return SqlEmitter(options)


def only_file(files: Files) -> str | bytes:
    if len(files) > 1:
        raise C50Error(f"this form has {len(files)} files; give the name of a file to write")
    return next(iter(files.values()))
