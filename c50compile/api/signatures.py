"""Which options each call takes. A command and its Python function take the same ones."""

import functools
import inspect
import re
import textwrap
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast

from c50compile.api import options as own
from c50compile.data.options import ReadOptions
from c50compile.learn.options import LearnOptions
from c50compile.support.errors import C50Error, suggestion
from c50compile.support.options import Option, options_of
from c50compile.support.phrasing import option, shown
from c50compile.targets.registry import OPTIONS, options_of_targets

_Function = TypeVar("_Function", bound=Callable[..., Any])


def reading_options(command: str) -> dict[str, Option]:
    options = options_of(ReadOptions, command)
    return {
        name: replace(each, section=each.section or "Reading the table") for name, each in options.items()
    }


def _emitting(target: str) -> dict[str, Option]:
    options = {**options_of(own.OutputOptions), **options_of(OPTIONS[target], "emit")}
    if target == "c":  # Its names start with the name of its file.
        del options["prefix"]
    return options


_LEARNING, _FOLDS, _OUTPUTS = (
    options_of(LearnOptions),
    options_of(own.FoldOptions),
    options_of(own.OutputOptions),
)
_COMPARING = {
    name: each
    for name, each in options_of(LearnOptions, "compare").items()
    if name != "utility_order"  # No error changes.
}
_TRAINING = {**_LEARNING, **reading_options("train"), **options_of(own.BudgetOptions)}
_TABLE = options_of(own.TableOptions)

# Each has a TypedDict of the same name in keywords.py.
SIGNATURES: dict[str, Mapping[str, Option]] = {
    "Reading": reading_options("predict"),
    "Evaluate": {**options_of(own.EventOptions), **reading_options("evaluate"), **_TABLE},
    "Monitor": {**options_of(own.MonitorOptions), **reading_options("monitor"), **_TABLE},
    "Report": {**reading_options("predict"), **_TABLE},
    "Learner": _LEARNING,
    "Train": {**_TRAINING, **options_of(own.ValidationOptions), **_TABLE, **options_of(own.MemoryOptions)},
    "CrossValidate": {**_FOLDS, **_TRAINING},
    "Compare": {**_FOLDS, **options_of(own.CompareOptions), **_COMPARING, **reading_options("compare")},
    "Rank": {**options_of(own.RankOptions), **reading_options("rank")},
    "Refit": {
        **options_of(own.RefitOptions),
        **options_of(LearnOptions, "refit"),
        **options_of(own.BudgetOptions),
        **reading_options("refit"),
        **_TABLE,
    },
    "Diff": {**options_of(own.DiffOptions), **reading_options("diff"), **_TABLE},
    "Rules": {**options_of(own.MemberOptions), **reading_options("show")},
    "FromTable": {
        name: replace(options_of(ReadOptions)[name], section="Reading a decision table")
        for name in ("encoding", "separator", "decimal", "sheet", "header_row", "ignore")
    },
    "Picture": options_of(own.PictureOptions),
    "Outputs": _OUTPUTS,
    **{f"To{target.title()}": _emitting(target) for target in OPTIONS},
    "Verify": {**options_of_targets("verify"), **options_of(own.VerifyOptions), **reading_options("verify")},
}

_ADVICE = {"cv": "; c50compile.cross_validate takes it"}


def takes_options(function: _Function) -> _Function:
    """For a function whose last parameter is `**options: Unpack[keywords.NAME]`, with postponed annotations.

    Its options are checked, those given as None are dropped, and `help()` lists and explains them.
    """
    signature = inspect.signature(function)
    *parameters, rest = signature.parameters.values()
    declared = SIGNATURES[rest.annotation.removesuffix("]").rpartition(".")[2]]
    plain = {parameter.name for parameter in parameters}

    @functools.wraps(function)
    def checking(*arguments: Any, **keywords: Any) -> Any:
        if not keywords:
            return function(*arguments)
        named = {name: keywords.pop(name) for name in plain & keywords.keys()}
        return function(*arguments, **named, **checked(keywords, declared, function.__name__))

    parameters += [
        inspect.Parameter(each.name, inspect.Parameter.KEYWORD_ONLY, default=each.default)
        for each in declared.values()
    ]
    cast(Any, checking).__signature__ = signature.replace(parameters=parameters)
    checking.__doc__ = documented(function.__doc__, "Options", declared.values())
    return cast(_Function, checking)


def checked(given: Mapping[str, Any], declared: Mapping[str, Option], call: str) -> dict[str, Any]:
    for name, value in given.items():
        if name not in declared:
            advice = _ADVICE.get(name) or suggestion(str(name), declared)
            raise C50Error(f"{call} has no option {shown(name)}{advice}")
        if name != "connect":
            _refuse_url(name, value)
        declared[name].check(value)
    return {name: value for name, value in given.items() if value is not None}


def _refuse_url(name: str, value: object) -> None:
    """A later message might quote a piece of it, in which the password could not be recognised."""
    for text in value if isinstance(value, tuple | list) else [value]:
        if isinstance(text, str) and re.match(r"[\w+]+://[^/:]*:.*@", text):
            raise C50Error(f"{option(name)} takes no URL; a database is named with {option('connect')}")


def documented(docstring: str | None, heading: str, options: Iterable[Option]) -> str:
    """A docstring with the options under their headings, laid out as NumPy's are."""
    sections: dict[str, list[str]] = {heading: []}
    for each in options:
        explanation = _wrapped(each.description)
        sections.setdefault(each.section or heading, []).append(
            f"{each.name} : {each.type_text}\n{explanation}"
        )
    parts = ("\n".join([title, "-" * len(title), *lines]) for title, lines in sections.items() if lines)
    return "\n\n".join([inspect.cleandoc(docstring or ""), *parts])


@functools.cache  # Most options are those of several calls, and every start pays for this.
def _wrapped(text: str) -> str:
    return textwrap.fill(text, 96, initial_indent="    ", subsequent_indent="    ", break_on_hyphens=False)
