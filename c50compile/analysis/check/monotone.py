"""Proving the directions that a model declares, or finding two rows that break one."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice

from c50compile.analysis.check.results import Finding
from c50compile.analysis.examples import Example, Sketch
from c50compile.analysis.outline import answer_text
from c50compile.ir.conditions import inputs_in
from c50compile.ir.factors import tested_inputs
from c50compile.ir.model import Committee, Definition, Direction
from c50compile.ir.reference import Reference
from c50compile.ir.size import tests_by_input, used_inputs
from c50compile.ir.sums import Sum
from c50compile.ir.trees import Leaf, Split, Tree
from c50compile.language.printer import monotone_key
from c50compile.language.spelling import name_text
from c50compile.regions.boxes import Box, example_code, example_row
from c50compile.regions.rises import Rise, Rises

_MOST_TRIED = 200  # Pairs of rows, where other parts of the model may make up for a tree.


class MonotoneChecker:
    """`show` gives a row of a box that gets past the rules in front, if there is one."""

    def __init__(self, whole: Definition, show: Callable[[Box], Example | None]) -> None:
        self.whole, self.model, self.show = whole, whole.underived, show
        self.reference, last = Reference(self.model), self.model.last
        self.trees = [last] if isinstance(last, Tree) else list(last.members) if isinstance(last, Sum) else []
        self.proved: list[str] = []

    def findings(self) -> Iterator[Finding]:
        for name, direction in self.whole.monotone:
            suspects = list(islice(self._wrong_ways(name, direction), _MOST_TRIED))
            broken = next(filter(None, (self._broken(name, direction, *each) for each in suspects)), None)
            if broken is not None:
                yield broken
            elif obstacle := self._obstacle(name, has_suspects=bool(suspects)):
                source = self.whole.sources[monotone_key(name)]
                yield Finding(source.line, source.column, "unproved", f"this cannot be proved: {obstacle}")
            else:
                self.proved.append(f"{name_text(name)} {direction}")

    def _wrong_ways(self, name: str, direction: Direction) -> Iterator[tuple[Tree, Rise]]:
        """A sum is monotone if each of its trees is."""
        of_trees = self.model.for_terms if isinstance(self.model.last, Sum) else self.model
        for at, tree in enumerate(self.trees):
            sign = 1 if (direction == "up") == self._raises_score(at) else -1
            if name in tested_inputs(tree) and not _is_soft(tree):
                scores: dict[int, float] = {}
                for rise in Rises(of_trees, tree).of(name):
                    for leaf, box in zip(rise[:2], self._boxes(name, rise), strict=True):
                        if leaf not in scores:
                            scores[leaf] = self._leaf_score(tree, leaf, box)
                    if _falls(sign * scores[rise.low], sign * scores[rise.high]):
                        yield tree, rise

    def _raises_score(self, member: int) -> bool:
        """Whether a higher number in this tree makes the event likelier, or the answer greater."""
        last, event = self.model.last, self.model.event_class
        if not isinstance(last, Sum):
            return True
        if last.link == "softmax":
            return last.margins[member] == event
        return not last.points and event != 0

    def _boxes(self, name: str, rise: Rise) -> tuple[Box, Box]:
        return rise.box | {self.model.schema.positions[name]: rise.lows}, rise.box

    def _leaf_score(self, tree: Tree, index: int, box: Box) -> float:
        leaf = tree.nodes[index]
        assert isinstance(leaf, Leaf)
        if isinstance(self.model.last, Sum) or self.model.event_class is None:
            return leaf.answer
        prediction = self._of_tree.predict(example_row(box, self.model.schema.inputs))
        return prediction.probabilities[self.model.event_class]

    @cached_property
    def _of_tree(self) -> Reference:
        return Reference(replace(self.model, body=self.trees[0]))

    def _broken(self, name: str, direction: Direction, tree: Tree, rise: Rise) -> Finding | None:
        """The two rows are scored by the whole model, so that nothing is reported on a part's word."""
        input, inputs = self.model.schema[name], self.model.schema.inputs
        if (higher := self.show(rise.box)) is None:
            return None
        lower = {**higher, name: input.decode(example_code(rise.lows, input))}
        if input.formula is not None or isinstance(higher, Sketch):
            lower = Sketch(lower)
        elsewhere = example_row({}, inputs)
        rows = [
            tuple(row.get(i.name, value) for i, value in zip(inputs, elsewhere, strict=True))
            for row in (lower, higher)
        ]
        event, sign = self.model.event_class, 1 if direction == "up" else -1
        before, after = (
            p.answer if event is None else p.probabilities[event] for p in map(self.reference.predict, rows)
        )
        if self._feeds(name) or not _falls(sign * before, sign * after):
            return None
        what = "the answer" if event is None else f"the probability of {answer_text(self.model, event)}"
        leaf = tree.nodes[rise.high]
        assert isinstance(leaf, Leaf)
        source = leaf.source or self.whole.sources[monotone_key(name)]
        message = (
            f"this breaks `monotone {name_text(name)} {direction}`: as {name_text(name)} rises, "
            f"{what} {'falls' if sign > 0 else 'rises'} from {before:.6g} to {after:.6g}"
        )
        if len(self.trees) > 1:  # The other trees bear on the figures too.
            others = {inputs[at].name: rows[0][at] for at in used_inputs(self.model)}
            lower, higher = type(lower)(others | lower), type(higher)(others | higher)
        return Finding(source.line, source.column, "not-monotone", message, lower, higher)

    def _feeds(self, name: str) -> list[str]:
        """The tested inputs that are derived from it."""
        schema = self.whole.schema
        return [
            other
            for other in tests_by_input(self.whole)
            if other != name and schema.positions[name] in schema.with_operands([schema.positions[other]])
        ]

    def _obstacle(self, name: str, *, has_suspects: bool) -> str | None:
        if fed := self._feeds(name):
            return f"{name_text(fed[0])} is derived from it; declare the direction of that instead"
        if name not in tests_by_input(replace(self.whole, decide=None)):
            return None
        if isinstance(self.model.last, Committee):
            return "the members of a committee test it"
        if any(name in inputs_in(rule.condition) for stage in self.model.stages for rule in stage.rules):
            return "a rule tests it; put policy in `decide`, which leaves the score alone"
        if any(map(_is_soft, self.trees)):
            return "the tree has soft cuts"
        if has_suspects:
            return "a tree goes the wrong way, though no two rows were found on which the whole model does"
        if isinstance(self.model.last, Tree) and self.model.missing == "blend":
            return "it holds for rows that are not blended; write `missing heaviest` to make it hold for all"
        return None


def _is_soft(tree: Tree) -> bool:
    return any(isinstance(node, Split) and node.soft for node in tree.nodes)


def _falls(before: float, after: float) -> bool:
    return before - after > 1e-12 * max(abs(before), abs(after))
