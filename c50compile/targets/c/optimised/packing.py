"""Questions, conditions and trees as strings of bits. The parts `passes`, `holds` and `walk` read them."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement

from c50compile.plan.binary import Among, Clauses, Cut, Question, QuestionTree
from c50compile.plan.routes import Step
from c50compile.targets.c.interface import Interface
from c50compile.targets.c.optimised.tables import Array, Bits, Scale, Tables, width_of
from c50compile.targets.c.spelling import unsigned_type
from c50compile.targets.c.storage import Storage

_LOOKUP_BITS = 160  # About the code that reading a cut from a table costs.
_WIDEST_SKIP = 31


@dataclass(frozen=True)
class Group:
    """The slots below `end` that ask one kind of question of one kind of input."""

    storage: Storage
    end: int
    test: str  # In C, of `key` and `detail`.


class Questions:
    """A question is stored as the answer for a missing value, a slot that names the input, and a detail."""

    def __init__(self, questions: Iterable[Question], interface: Interface, tables: Tables) -> None:
        self._interface, self._tables = interface, tables
        kinds: dict[tuple[Storage, bool], list[Question]] = {}
        for question in questions:
            storage = interface.fields[question.input].storage
            kinds.setdefault((storage, isinstance(question, Among)), []).append(question)
        self.groups: list[Group] = []
        self.set_bits = 0
        self._slots: dict[tuple[int, bool], int] = {}
        self._details: dict[Question, int] = {}
        for (storage, is_set), alike in sorted(kinds.items(), key=lambda kind: kind[0]):
            for position in sorted({question.input for question in alike}):
                self._slots[position, is_set] = len(self._slots)
            sets = [question for question in alike if isinstance(question, Among)]
            cuts = [question for question in alike if isinstance(question, Cut)]
            test = self._add_sets(storage, sets) if sets else self._add_cuts(storage, cuts, len(kinds) == 1)
            self.groups.append(Group(storage, len(self._slots), test))
        self.offset = self._offset()
        self.head_bits = 1 + max(self._slots.values(), default=0).bit_length()
        self.detail_bits = max(self._details.values(), default=0).bit_length()
        self.width = self.head_bits + self.detail_bits
        tables.reads_32_bits |= self.detail_bits == 32

    def bits(self, question: Question) -> Bits:
        head = self._slots[question.input, isinstance(question, Among)] << 1 | question.if_missing
        return self._details[question] << self.head_bits | head, self.width

    def slot_of_cuts(self, position: int) -> Bits:
        return self._slots[position, False], self.head_bits - 1

    def condition(self, clauses: Clauses) -> list[Bits]:
        """Each literal is its question, then: negated, more literals follow, the next is in this clause."""
        fields = []
        for clause in clauses:
            for literal in clause:
                in_clause = literal is not clause[-1]
                more = in_clause or clause is not clauses[-1]
                fields += [self.bits(literal.question), (literal.negated | more << 1 | in_clause << 2, 3)]
        return fields

    def _offset(self) -> str:
        """Where a slot's input lies in the row."""
        fields, prefix = {field.position: field for field in self._interface.tested}, self._interface.prefix
        row_type = self._interface.row_type
        c_types = {field.c_type for field in fields.values()}
        if len(self.groups) == 1 and len(c_types) == 1:
            places = {position: place for place, position in enumerate(fields)}
            self._slots = {slot: places[slot[0]] for slot in self._slots}
            return f"slot * sizeof({c_types.pop()})"
        offsets = [f"offsetof({row_type}, {fields[position].name})" for position, _ in self._slots]
        array = Array("offset", unsigned_type(8 * len(fields)), offsets)
        self._tables.array("Where each slot's input lies in the row.", array)
        return f"{prefix}_offset(slot)"

    def _add_cuts(self, storage: Storage, cuts: Sequence[Cut], alone: bool) -> str:
        keys = {edge: storage.key(edge) for edge in {cut.edge for cut in cuts} if edge is not None}
        distinct = sorted(set(keys.values()))
        # A detail of 0 is kept for the cut that no known value is below, if there is one.
        first = int(any(cut.edge is None for cut in cuts))
        detail = "(detail - 1u)" if first else "detail"
        scale = Scale.of(distinct or [0])
        pooled = len(cuts) * len(distinct).bit_length() + len(distinct) * scale.width + _LOOKUP_BITS
        if alone and scale.width + first <= 32 and len(cuts) * scale.width <= pooled:
            details, cut_key = {key: scale.stored(key) for key in distinct}, scale.restoring(detail)
        else:
            self._tables.numbers(f"{storage}_cut", "The keys of the cuts.", distinct)
            details = {key: at for at, key in enumerate(distinct)}
            cut_key = f"{self._interface.prefix}_{storage}_cut({detail})"
        self._details |= {cut: 0 if cut.edge is None else details[keys[cut.edge]] + first for cut in cuts}
        return f"{'detail != 0u && ' * first}key <= {cut_key}"

    def _add_sets(self, storage: Storage, sets: Sequence[Among]) -> str:
        """A set is its first key, how many keys it spans, and a bit for each."""
        fields = self._interface.tested
        self.set_bits = max(
            field.input.code_count for field in fields if field.storage.is_discrete
        ).bit_length()
        base, starts = self._tables.bit_count, {}
        for codes in dict.fromkeys(question.codes for question in sets):
            first, count = (codes[0], codes[-1] - codes[0] + 1) if codes else (0, 0)
            mask = sum(1 << (code - first) for code in codes)
            starts[codes] = self._tables.append(
                [(first + 1, self.set_bits), (count, self.set_bits), (mask, count)]
            )
        self._details |= {question: starts[question.codes] - base for question in sets}
        return f"{self._tables.code.use('optimised/among')}(key, detail{f' + {base}u' if base else ''})"


class Forest:
    """Trees in reading order. A leaf is a 0 and its content. A node is a 1, which answer leads to the far
    child, which of four widths its skip has, its question, the skip, and at once the near child."""

    def __init__(
        self,
        trees: Sequence[QuestionTree],
        leaf: Callable[[int, int], Sequence[Bits]],
        questions: Questions,
        tables: Tables,
    ) -> None:
        """`leaf` gives the content for a tree's position and the position of its leaf."""
        self._questions = questions
        steps = [{tree.root}.union(*((node.no, node.yes) for node in tree.nodes)) for tree in trees]
        self._leaves = [
            {step: [(0, 1), *leaf(at, ~step)] for step in used if step < 0} for at, used in enumerate(steps)
        ]
        self.least_skip = min(width_of(fields) for leaves in self._leaves for fields in leaves.values())
        self._skips = Counter[int]()
        # A first layout with wide skips shows how long they can be; narrower ones only shorten them.
        self._widths: Sequence[int] = [0, 8, 16, _WIDEST_SKIP]
        for tree, leaves in zip(trees, self._leaves, strict=True):
            self._laid_out(tree, leaves)
        self._widths = _best_widths(self._skips)
        self.skip_widths = sum(width << 8 * at for at, width in enumerate(self._widths))
        self.roots = [tables.append(self._laid_out(*pair)) for pair in zip(trees, self._leaves, strict=True)]

    def _laid_out(self, tree: QuestionTree, leaves: dict[Step, list[Bits]]) -> list[Bits]:
        """Written from the end, so that each skip is known by the time that it is needed."""
        sizes: dict[Step, int] = dict.fromkeys(leaves, 0)
        for index, node in enumerate(tree.nodes):
            sizes[index] = 1 + sizes[node.no] + sizes[node.yes]
        backwards: list[Bits] = []
        length = 0
        placed: dict[Step, int] = {}
        pending: list[tuple[Step, int, int]] = [(tree.root, 0, 0)]
        while pending:
            step, children_done, far_start = pending.pop()
            if step < 0:
                fields = leaves[step]
            else:
                question, no, yes = tree.nodes[step]
                near, far = (no, yes) if sizes[no] <= sizes[yes] else (yes, no)
                if children_done == 0 and far not in placed:
                    pending += [(step, 1, 0), (far, 0, 0)]
                    continue
                if children_done < 2:
                    # The near child must come next, so a shared one is written again.
                    pending += [(step, 2, placed.get(far, length)), (near, 0, 0)]
                    continue
                fields = self._node(question, far == no, length - far_start - self.least_skip)
            backwards += reversed(fields)
            length += width_of(fields)
            if step >= 0:
                placed[step] = length
        return backwards[::-1]

    def _node(self, question: Question, far_is_no: bool, skip: int) -> list[Bits]:
        self._skips[skip.bit_length()] += 1
        choice = next(at for at, width in enumerate(self._widths) if skip >> width == 0)
        return [
            (1 | far_is_no << 1 | choice << 2, 4),
            self._questions.bits(question),
            (skip, self._widths[choice]),
        ]


def _best_widths(skips: Counter[int]) -> Sequence[int]:
    """The four widths that hold all skips in the fewest bits, given how many need each width."""
    widest = max(skips, default=0)

    def cost(widths: Sequence[int]) -> int:
        return sum(
            count * next(width for width in widths if width >= needed) for needed, count in skips.items()
        )

    choices = combinations_with_replacement(sorted({0, *skips}), 3)
    return min(((*narrower, min(widest + 1, _WIDEST_SKIP)) for narrower in choices), key=cost)
