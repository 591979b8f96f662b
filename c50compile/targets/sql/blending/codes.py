"""The inputs as a large blend reads them: as numbers, or NULL where they are missing."""

from functools import cache

from c50compile.plan.blending import BlendNode, SoftCut
from c50compile.plan.plan import Plan
from c50compile.targets.sql.conditions import InputValue
from c50compile.targets.sql.derived import rounded
from c50compile.targets.sql.layout import case
from c50compile.targets.sql.scores import Context
from c50compile.targets.sql.steps import Holds, Topic

_CODES = Topic(
    "codes", "Inputs as numbers: a level's position from 0, or the days or microseconds since 1970."
)
_KNOWN = Topic("known", "1 for an input that has a value, and NULL for one that is missing.")


class Codes:
    def __init__(self, plan: Plan, context: Context) -> None:
        self._context, self.spelling = context, context.spelling
        self.telling_unseen = _inputs_telling_unseen(plan)
        self.reader = cache(self._reader)
        self.rounded = cache(
            lambda position: rounded(self.reader(position), context.steps, can_overflow=False)
        )
        self._one_if_known = cache(self._add_one_if_known)

    def _reader(self, position: int) -> InputValue:
        """Where an unseen category does not matter, it becomes a missing value."""
        plain = self._context.readers[position]
        code = plain.code(unseen_as_missing=position not in self.telling_unseen)
        if code != plain.value:
            holds = Holds.WHOLE if plain.input.kind.is_discrete else Holds.DOUBLE
            code = self._context.steps.add(_CODES, f"code_{plain.input.name}", code, holds)
        return InputValue(self.spelling, plain.input, code, is_coded=True)

    def for_node(self, node: BlendNode) -> str:
        """The code that a node tests, which is NULL for all that it treats as missing."""
        reader = self.reader(node.input)
        unseen = len(reader.input.levels)
        if node.input in self.telling_unseen and node.blended.has(unseen):
            return f"NULLIF({reader.value}, {unseen})"
        return reader.value

    def missing_factor(self, position: int, share: float) -> str:
        """The share for a missing value, and 1 for any other."""
        return f"COALESCE({self._one_if_known(position)}, {self.spelling.number(share)})"

    def _add_one_if_known(self, position: int) -> str:
        reader = self.reader(position)
        one = case([(f"{reader.value} IS NOT NULL", self.spelling.double(1))])
        return self._context.steps.add(_KNOWN, f"has_{reader.input.name}", one, Holds.DOUBLE)

    def soft_share(self, position: int, soft: SoftCut, branch: int) -> str:
        """A branch's share of a value that lies between the bounds of a soft cut."""
        double, x = self.spelling.double, self.rounded(position)

        def fraction(distance: str, slope: float) -> str:
            # PostgreSQL makes an error of a product that underflows.
            return f"{self.spelling.greatest([distance, double(1e-50)])} * {double(slope)}"

        rising = fraction(f"{x} - ({double(soft.low)})", soft.low_slope)
        falling = fraction(f"{double(soft.high)} - {x}", soft.high_slope)
        first = case([(f"{x} <= {double(soft.cut)}", f"1 - {rising}")], f"1 - (1 - {falling})")
        return f"1 - {first}" if branch else first


def _inputs_telling_unseen(plan: Plan) -> frozenset[int]:
    """The inputs for which some blend treats an unseen category otherwise than a missing value."""
    inputs = plan.schema.inputs
    return frozenset(
        node.input
        for tree in plan.trees
        for node in (tree.blending.nodes if tree.blending else ())
        if isinstance(node, BlendNode) and inputs[node.input].kind.has_levels
        if any(b.values.has_missing != b.values.has(len(inputs[node.input].levels)) for b in node.branches)
    )
