"""SQL that sorts a table's rows into *cells*: sets of rows that take the same way through a model.

Every test is of one input, so a cell is a box, with a set of values for each input. The least value of each
input in a cell therefore makes a row that goes the way that all the cell's rows do.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from c50compile.engines.stored import StoredTable
from c50compile.ir.model import Definition, Ruleset
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Split, Tree
from c50compile.ir.values import MISSING, ValueSet, branch_values, union
from c50compile.plan.lower_trees import TreeLowering
from c50compile.plan.plan import Outputs, Plan
from c50compile.plan.predicates import predicate_of
from c50compile.plan.routes import Outcome, Route, RouteBranch, RouteNode
from c50compile.plan.rules import AllOf, Check, FirstMatch, MatchRule, checks
from c50compile.targets.sql.arranging import Arranger, Surroundings
from c50compile.targets.sql.conditions import InputValue, Readers
from c50compile.targets.sql.derived import with_derived
from c50compile.targets.sql.inputs import read_inputs
from c50compile.targets.sql.layout import any_of, case, release_breaks, with_parts
from c50compile.targets.sql.steps import Steps, Topic
from c50compile.targets.sql.trees import tree_case

_WAYS = Topic("ways", "The node that the row ends at, which is the root if it takes several branches.")
_ROWS_MARK = "\ud805"  # Stands for the table until the text is finished, as that may be the user's own SQL.
_MOST_PACKED = 2**31 - 1


class Key(NamedTuple):
    value: str
    size: int  # It is a whole number from 0 up to, but not including, this.


class Select:
    """A query that gives some values for each row of a table, whose columns it reads as a model does."""

    def __init__(self, table: StoredTable) -> None:
        self.table, self.spelling, self.steps = table, table.spelling, Steps(table.spelling)

    def read(self, schema: Schema, positions: Collection[int]) -> dict[int, InputValue]:
        """These inputs, and those that they are derived from."""
        rule = MatchRule(AllOf(tuple(Check(at, MISSING) for at in positions)), Outcome(0), "")
        plan = Plan(schema, Outputs(), (FirstMatch((rule,)),), Outcome(0), None, (), "")
        columns = [
            self.table.column(input.name) if at in plan.given else input.name
            for at, input in enumerate(schema.given)
        ]
        return with_derived(
            plan, self.steps, read_inputs(plan, self.steps, columns, self.table.types, qualified=True)
        )

    def number(self, name: str) -> str:
        return self.read(Schema(Target(""), (Input(name, Kind.NUMBER),)), [0])[0].value

    def text(self, values: Mapping[str, str], keep: Sequence[str] = (), rows: str | None = None) -> str:
        """`values` by name, after the columns to `keep`, or else all. `rows` stands in for the table."""
        spelling, dialect = self.spelling, self.spelling.dialect
        program = self.steps.finished(list(values.values()), with_tables=True)
        arranger = Arranger(program, spelling, [*self.table.names, *keep, *values], self._words())
        frame = Surroundings(
            f"{_ROWS_MARK} {dialect.table_alias}", list(map(spelling.name, keep)), list(values), ""
        )
        body = with_parts(arranger.select(frame), lambda part: dialect.operators.long_part.format(x=part))
        return release_breaks(body).replace(_ROWS_MARK, rows or self.table.rows)

    def _words(self) -> list[str]:
        return "".join(each if each.isalnum() or each == "_" else " " for each in self.table.rows).split()

    def named(self, way: str) -> str:
        """So that the engine works it out only once."""
        return self.steps.add(_WAYS, "way", way)

    def leaf(self, model: Definition, tree: Tree, readers: Readers) -> str:
        """The position of the node that scoring takes a row to, or 0 if it blends the row."""
        lowering = TreeLowering(model.for_terms if isinstance(model.last, Sum) else model, tree)
        steps = _steps(tree)
        tests = [lowering.node(at, split).as_route_node(steps.__getitem__, ~0) for at, split in _splits(tree)]
        return self._routed(tree, tests, readers)

    def _sharp_leaf(self, model: Definition, tree: Tree, readers: Readers) -> str:
        """As training sends a row. It is 0 if the counts would choose a branch for it."""
        steps, tests = _steps(tree), []
        for _, split in _splits(tree):
            position = model.schema.positions[split.input]
            sets = branch_values(split, model.schema.inputs[position])
            branches = map(RouteBranch, sets, (steps[branch.child] for branch in split.branches))
            tests.append(RouteNode(position, (*branches, RouteBranch(~union(sets), ~0))))
        return self._routed(tree, tests, readers)

    def _routed(self, tree: Tree, tests: Sequence[RouteNode], readers: Readers) -> str:
        taken = [tuple(branch for branch in test.branches if branch.values) for test in tests]
        nodes = tuple(
            RouteNode(test.input, own) if len(own) > 1 else test
            for test, own in zip(tests, taken, strict=True)
        )
        values = list(map(str, range(len(tree.nodes))))
        return tree_case(Route(0 if nodes else ~0, nodes, ()), readers, values, self.spelling.dialect.limits)

    def cell(self, model: Definition, readers: Readers, *, for_counting: bool) -> list[str]:
        """What the rows of a cell share. `for_counting`, they also do if the model's counts change."""
        keys, blended, trees = list[Key](), [], []
        for part in (*model.parts(), *([model.decide.rules] if model.decide else [])):
            if isinstance(part, Ruleset):
                is_decision = model.decide is not None and part is model.decide.rules
                schema = model.decision_model.schema if is_decision and model.decision_model else model.schema
                keys += _rule_keys(part, schema, readers)
            elif len(part.nodes) > 1:
                ways = [self.leaf(model, part, readers)]
                ways += [self._sharp_leaf(model, part, readers)] if for_counting else []
                named = list(map(self.named, ways))
                keys += [Key(way, len(part.nodes)) for way in named]
                if for_counting or model.missing == "blend" or any(s.soft for _, s in _splits(part)):
                    blended += [f"{way} = 0" for way in named]
                    trees.append(part)
        if not trees:
            return _packed(keys)
        is_blended = self.steps.add(_WAYS, "is_blended", case([(any_of(blended), "1")], "0"))
        stretches = _stretches(model.schema, trees, readers)
        return [*_packed(keys), *(case([(f"{is_blended} = 1", stretch)]) for stretch in stretches)]


def stored_value(reader: InputValue) -> str:
    """An input in a form that every engine can group by and take the least of."""
    return reader.value if reader.input.kind.has_levels else reader.code()


def _splits(tree: Tree) -> list[tuple[int, Split]]:
    return [(at, node) for at, node in enumerate(tree.nodes) if isinstance(node, Split)]


def _steps(tree: Tree) -> list[int]:
    """For each node, what leads to it in a route whose leaves are numbered as the tree's nodes are."""
    tests = {at: test for test, (at, _) in enumerate(_splits(tree))}
    return [tests.get(at, ~at) for at in range(len(tree.nodes))]


def _rule_keys(ruleset: Ruleset, schema: Schema, readers: Readers) -> Iterator[Key]:
    """The rows that a rule passes over make no box, but those that first fail the same test of it do.
    Tests of the score are left out, as a cell's rows have the same one."""
    for rule in ruleset.rules:
        if (predicate := predicate_of(rule.condition, schema)) is None:
            continue
        tests = [
            readers[check.input].condition(~check.values)
            for check in checks(predicate)
            if check.input in readers
        ]
        if not all(isinstance(part, Check) for part in predicate.parts):
            yield from (Key(case([(test, "1")], "0"), 2) for test in tests)
        elif tests:
            yield Key(case([(test, str(at)) for at, test in enumerate(tests, 1)], "0"), len(tests) + 1)


def _stretches(schema: Schema, trees: Sequence[Tree], readers: Readers) -> Iterator[str]:
    """For each input, which of the trees' cuts a row lies between. A soft cut tells all values apart."""
    edges, exact = dict[int, set[float]](), set[int]()
    for split in (split for tree in trees for _, split in _splits(tree)):
        input = schema.inputs[position := schema.positions[split.input]]
        edges.setdefault(position, set()).update(*(values.edges for values in branch_values(split, input)))
        if split.soft or input.kind.is_discrete:
            exact.add(position)
    for position, own in edges.items():
        reader = readers[position]
        if position in exact:
            yield reader.code()
            continue
        sets = [*(ValueSet((edge,), True, False) for edge in sorted(own)), ~MISSING]
        yield case([(reader.condition(values), str(at)) for at, values in enumerate(sets)])


def _packed(keys: Sequence[Key]) -> list[str]:
    """As the digits of fewer numbers, since engines limit how many values they group by."""
    packed: list[Key] = []
    for key in keys:
        if packed and packed[-1].size * key.size <= _MOST_PACKED:
            value, size = packed.pop()
            key = Key(f"{value} + {size} * {key.value}", size * key.size)
        packed.append(key)
    return [key.value for key in packed]
