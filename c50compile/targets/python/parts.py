"""What the pieces of one module share while it is written."""

from c50compile.ir.schema import level_text
from c50compile.plan.blending import BlendNode
from c50compile.plan.plan import Plan, TreePlan
from c50compile.plan.rules import Vote
from c50compile.targets.python.conditions import PythonConditions
from c50compile.targets.python.reading import RowReading
from c50compile.targets.python.syntax import INDENT, bracketed, literal
from c50compile.targets.python.tables import blending_lines, has_tabled_routes


class ModuleParts:
    def __init__(self, plan: Plan, optimize: str | None) -> None:
        self.plan, self.optimize, outputs = plan, optimize, plan.outputs
        # Whether the model gives a tuple of results, and not the answer alone.
        self.detailed = any(
            (outputs.probabilities, outputs.reason, outputs.factors, outputs.decision, outputs.points)
        )
        self.reading = RowReading(plan)
        self.conditions = PythonConditions(
            (plan.decision or plan).schema.inputs, self.reading.names, self.reading.unchecked
        )
        self.helpers = self.reading.helpers  # The template's functions that the code calls.
        self.blendings = [tree.blending for tree in plan.trees if tree.blending]
        self.blend_nodes = [n for tree in self.blendings for n in tree.nodes if isinstance(n, BlendNode)]
        self.tables_routes = optimize == "size" and has_tabled_routes(plan)
        tabled = {node.input for node in self.blend_nodes}
        if self.tables_routes:
            tabled |= {node.input for tree in plan.trees for node in tree.route.nodes}
        self.slots = {at: slot for slot, at in enumerate(sorted(tabled))}  # Places in the generated `row`.
        self.tables: list[str] = []
        self._has_fired = False

    def call(self, helper: str, *arguments: object) -> str:
        self.helpers.add(helper)
        return f"{helper}({', '.join(map(str, arguments))})"

    def row_lines(self) -> list[str]:
        """The inputs that tables test."""
        names = [self.reading.names[at] for at in self.slots]
        return bracketed("row = (", names, ")", 1) if names and not self.reading.on_demand else []

    def add_blending(self, tree: TreePlan, name: str) -> None:
        if tree.blending:
            self.tables += blending_lines(name, tree.blending, self.plan.schema.inputs, self.slots)

    def firing_lines(self, vote: Vote) -> list[str]:
        """They leave the rules that hold in `fired`."""
        lines = [f"{INDENT}fired = []" if self._has_fired else f"{INDENT}fired: list[_Rule] = []"]
        self._has_fired = True
        for rule in vote.rules:
            entry = literal((rule.label, rule.vote, rule.rank, rule.reason or ""))
            said = literal(f"{rule.name} -> {level_text(self.plan.schema.target.classes[rule.label])}")[1:-1]
            lines += [
                *self.conditions.opening(rule.predicate),
                f"{INDENT * 2}fired.append({entry})  # {said}",
            ]
        return lines

    def bands_of(self, scores: str) -> str:
        """The end of a result that has bands."""
        return "".join(f", {self.call('_band', number, scores)}" for number in range(len(self.plan.bands)))
