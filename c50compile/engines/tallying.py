"""Counting a stored table in its engine. The result is a dataset with a row for each cell and class."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from c50compile.data.known_answers import read_answers, refuse_other_classes, warn_of_strangers
from c50compile.data.names import folded
from c50compile.data.options import ReadOptions
from c50compile.data.sources.frames import frame_of
from c50compile.data.table import Dataset, Floats, Table, Tally
from c50compile.data.training import refuse_too_many_classes
from c50compile.engines.cells import Select, stored_value
from c50compile.engines.stored import StoredTable
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Schema, Target, level_text
from c50compile.ir.size import used_inputs
from c50compile.ir.values import unseen
from c50compile.plan.lower import lower
from c50compile.plan.plan import Outputs
from c50compile.support import progress
from c50compile.support.errors import C50Error
from c50compile.support.phrasing import counted, listed, shown
from c50compile.targets.sql.conditions import InputValue, Readers
from c50compile.targets.sql.layout import case
from c50compile.targets.sql.outputs import outputs
from c50compile.targets.sql.scores import Context
from c50compile.targets.sql.steps import Holds, Topic

_COUNTS, _NO_ANSWER, _WEIGHTLESS, _BAD_WEIGHT = range(4)
_MISSES = Topic("misses", "How far the target is above the answer.")
_MANY_CELLS = 10_000
_DEFAULTS = ReadOptions()


class Counted(NamedTuple):
    dataset: Dataset
    keys: list[Any]  # Arrow columns, with a value for each of the dataset's rows.
    sums: list[Floats]


class Tallier:
    """One pass over a table, as a GROUP BY."""

    def __init__(
        self, table: StoredTable, schema: Schema, tested: Collection[int], options: ReadOptions = _DEFAULTS
    ) -> None:
        self.table, self.schema, self.options, self.select = table, schema, options, Select(table)
        self.readers = self.select.read(schema, tested)
        self._values: dict[str, str] = {}  # By name: what is worked out for each row.
        self._totals: list[str] = []

    def _named(self, value: str) -> str:
        self._values[name := f"c50_{len(self._values)}"] = value
        return name

    def _total(self, aggregate: str) -> int:
        self._totals.append(aggregate)
        return len(self._totals) - 1

    def _sum(self, *factors: str | None) -> int:
        given = [factor for factor in factors if factor is not None]
        return self._total(f"SUM({' * '.join(given)})" if given else "COUNT(*)")

    def _weighing(self, name: str | None) -> str | None:
        return None if name is None else self.select.number(str(name))

    def _state(self, number: str | None, weight: str | None, frequency: str | None) -> str | None:
        """Whether a row counts, and if not, why."""
        whens = [] if number is None else [(f"{number} IS NULL", str(_NO_ANSWER))]
        spelling, amounts = self.table.spelling, [each for each in (weight, frequency) if each is not None]
        for amount in amounts:
            bad = f"{amount} IS NULL OR {amount} < 0 OR {amount} > {spelling.double(1e100)}"
            has_fraction = spelling.dialect.reading.has_fraction.format(x=amount)
            whens.append((f"{bad} OR {has_fraction}" if amount is frequency else bad, str(_BAD_WEIGHT)))
        whens += [(f"{amount} = 0", str(_WEIGHTLESS)) for amount in amounts]
        return case(whens, str(_COUNTS)) if whens else None

    def count(
        self,
        keys: Sequence[str],
        *,
        needs_answers: bool = True,
        prediction: str | None = None,
        conditions: Sequence[str] = (),
        with_inputs: bool = True,
    ) -> Counted:
        """Unless it `needs_answers`, every row is kept, and its class is -1 where that is not known.

        With a regression's `prediction`, the rows above it and below it are counted apart, so that the
        absolute error can be told. The sums are the weights that meet each of the `conditions`.
        """
        table, target, select = self.table, self.schema.target, self.select
        is_present = folded(target.name) in {folded(n) for n in table.names if n not in self.schema.positions}
        label = table.column(target.name) if target.classes and (needs_answers or is_present) else None
        number = select.number(target.name) if needs_answers and target.is_regression else None
        weight, frequency = self._weighing(self.options.weight), self._weighing(self.options.frequency)
        state = self._state(number, weight, frequency)
        weight, frequency = (each and self._named(each) for each in (weight, frequency))
        keys, miss = list(keys), None
        own_keys = len(keys)
        if number is not None and prediction is not None:
            miss = select.steps.add(_MISSES, "miss", f"{number} - ({prediction})", Holds.DOUBLE)
            keys.append(case([(f"{miss} > 0", "1")], "0"))
            miss = self._named(miss)
        groups = list(map(self._named, [*keys, *([state] if state else [])]))
        if label is not None:
            # MySQL would group labels that differ in case or in trailing spaces.
            groups += [f"HEX({table.quoted(label)})"] * (table.spelling.dialect.name == "mysql")
            groups.append(table.quoted(label))
        rows, weights = self._sum(frequency), self._sum(frequency, weight)
        squares = self._sum(frequency, weight, weight)
        summed = number and self._sum(frequency, weight, self._named(number))
        misses = [self._sum(frequency, weight, *[miss] * power) for power in (1, 2)] if miss else []
        met = [self._sum(frequency, weight, self._named(case([(test, "1")], "0"))) for test in conditions]
        values = {at: self._named(stored_value(own)) for at, own in self.readers.items()}
        least = {at: self._total(f"MIN({value})") for at, value in values.items() if with_inputs}
        rated = {} if needs_answers and with_inputs else values
        known = {at: self._total(f"COUNT({value})") for at, value in rated.items()}
        strange = {
            at: self._sum(self._named(case([(reader.condition(unseen(reader.input)), "1")], "0")))
            for at in values
            if (reader := self.readers[at]).input.kind.has_levels
        }

        found = self._fetched(groups, [label] if label else table.names[:1])
        totals = found.columns[len(groups) :]
        counts = _numbers(totals[rows])
        if not counts.any():
            raise C50Error(f"{table.label} has no rows")
        states = _numbers(found.column(len(keys))) if state else np.zeros(len(counts))
        answers = np.full(len(counts), -1.0)
        with np.errstate(invalid="ignore", divide="ignore"):
            weighed, spreads = _numbers(totals[weights]), None
            if summed:
                answers = _numbers(totals[summed]) / weighed
            if misses:
                mean, mean_square = (_numbers(totals[at]) / weighed for at in misses)
                spreads = np.maximum(mean_square - mean**2, 0)
        if label is not None:
            labels = frame_of(pa.table({label: found.column(len(groups) - 1)}))
            labels.label = table.label
            target, answers = read_answers(labels, target)
        tally = Tally(
            counts,
            _numbers(totals[squares]),
            spreads,
            {at: float(counts.sum() - _numbers(totals[own]).sum()) for at, own in known.items()},
            {at: float(_numbers(totals[own]).sum()) for at, own in strange.items()},
        )
        for at, count in tally.unseen.items():
            if count:
                name = shown(self.schema.inputs[at].name)
                progress.log.warning(f"{name} has an unseen category in {counted(int(count), 'row')}")
        absent = np.full(len(counts), math.nan)
        columns = tuple(
            self._codes(input, totals[least[at]]) if at in least else absent
            for at, input in enumerate(self.schema.inputs)
        )
        dataset = Dataset(Table(self.schema.inputs, columns, len(counts)), target, answers, weighed, tally)
        if not needs_answers:
            warn_of_strangers(self.schema.target, target)
            answers = np.where(answers < len(self.schema.target.classes), answers, -1.0)
            return Counted(replace(dataset, target=self.schema.target, answers=answers), [], [])
        kept = self._rows_that_count(dataset, states)
        return Counted(
            dataset.take(kept),
            [column.filter(kept) for column in found.columns[:own_keys]],
            [_numbers(totals[at])[kept] for at in met],
        )

    def _fetched(self, groups: Sequence[str], keep: Sequence[str]) -> Any:
        """Sorted, so that sums do not depend on the order in which the engine found the groups."""
        items = ", ".join(f"{item} AS c50_total_{at}" for at, item in enumerate([*groups, *self._totals]))
        rows = self.select.text(self._values or {"c50_0": "0"}, keep)
        grouping = f"\nGROUP BY {', '.join(groups)}" if groups else ""
        progress.report("counting in the engine", 0)
        found = self.table.fetch(f"SELECT {items}\nFROM (\n{rows}\n) c50_cells{grouping}")
        progress.report("counting in the engine", 1)
        plain = [c.cast(c.type.value_type) if pa.types.is_dictionary(c.type) else c for c in found.columns]
        found = pa.table(plain, names=found.column_names)
        order = [(f.name, "ascending") for f in list(found.schema)[: len(groups)] if f.type != pa.null()]
        return found.sort_by(order) if order else found

    def _codes(self, input: Input, least: Any) -> Floats:
        if not input.kind.has_levels:
            return _numbers(least)
        end = self.table.spelling.dialect.reading.text_end
        found = (least.cast(pa.string()) if input.is_text else least).to_pylist()  # MySQL's are bytes.
        values = (value.removesuffix(end) if isinstance(value, str) else value for value in found)
        return np.fromiter(map(input.encode, values), np.float64, len(least))

    def _rows_that_count(self, dataset: Dataset, states: Floats) -> Any:
        assert dataset.tally is not None
        label, name, rows = self.table.label, shown(dataset.target.name), dataset.tally.rows
        lacking = np.isnan(dataset.answers) if dataset.target.classes else states == _NO_ANSWER
        if lacking.all():
            raise C50Error(f"{label}: the target {name} is empty in every row")
        if lacking.any():
            progress.log.warning(f"left out {counted(int(np.nansum(rows[lacking])), 'row')} with no {name}")
        if (states[~lacking] == _BAD_WEIGHT).any():
            columns = listed(list(map(shown, self.options.weighing_columns)))
            raise C50Error(
                f"{label}: some rows of {columns} are negative, too large or missing, or are a frequency "
                "that is not whole; give 0 to leave a row out"
            )
        if not (kept := ~lacking & (states == _COUNTS)).any():
            raise C50Error(f"{label} has no row with both a target and a weight above zero")
        if not np.isfinite(dataset.answers[kept]).all():
            raise C50Error(f"the target {name} holds an infinity; leave those rows out")
        refuse_other_classes(label, self.schema.target, dataset.target, dataset.answers[kept])
        refuse_too_many_classes(dataset.target)
        return kept


def tally(
    table: StoredTable,
    model: Definition,
    options: ReadOptions = _DEFAULTS,
    *,
    needs_answers: bool = True,
    for_counting: bool = False,
) -> Dataset:
    """It stands for the table wherever this model, or `for_counting` a recount of it, is what is asked."""
    tallier, prediction = Tallier(table, model.schema, used_inputs(model), options), None
    keys = tallier.select.cell(model, tallier.readers, for_counting=for_counting)
    if needs_answers and model.schema.target.is_regression:
        plan = lower(model, Outputs(decision=False))
        (prediction,) = outputs(plan, Context(tallier.select.steps, tallier.readers, ()), ["prediction"])
    return _noted(tallier.count(keys, needs_answers=needs_answers, prediction=prediction).dataset)


def joint_tally(
    table: StoredTable,
    joint: Schema,
    models: Sequence[tuple[Definition, Sequence[int]]],
    target: Target | None,
) -> Dataset:
    """For several models at once, each given with the positions of its inputs in the `joint` schema."""
    tested = {positions[at] for model, positions in models for at in used_inputs(model)}
    tallier = Tallier(table, replace(joint, target=target or Target("")), tested)
    # A derived input is worked out again from the cell's row, so its operands must be the rows' own.
    derived = [at for at in tested if at >= len(joint.given)]
    keys = [stored_value(tallier.readers[at]) for at in joint.with_operands(derived)]
    for model, positions in models:
        readers = _as_read_by(model, dict(enumerate(positions)), tallier.readers)
        keys += tallier.select.cell(model, readers, for_counting=False)
    return _noted(tallier.count(keys, needs_answers=False).dataset)


def _as_read_by(model: Definition, positions: Mapping[int, int], joint: Readers) -> Readers:
    readers = {}
    for at in used_inputs(model):
        own, reader = model.schema.inputs[at], joint[positions[at]]
        if own.is_text != reader.input.is_text:
            own = replace(own, levels=tuple(map(level_text, own.levels)))
        readers[at] = InputValue(reader.spelling, own, reader.value)
    return readers


def _noted(dataset: Dataset) -> Dataset:
    if (cells := dataset.table.row_count) > max(_MANY_CELLS, dataset.row_count / 10):
        progress.log.info(
            f"the model tells many rows apart, so the engine sent the totals of {cells:,} groups"
        )
    return dataset


def _numbers(column: Any) -> Floats:
    """NaN for NULL."""
    return np.array(column.cast(pa.float64(), safe=False).to_numpy(), np.float64)
