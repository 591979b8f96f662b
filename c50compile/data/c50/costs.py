"""The .costs file: lines of `predicted class, true class: cost`."""

from collections.abc import Sequence

from c50compile.data.c50.items import Item, ItemReader, number_in
from c50compile.ir.model import Costs
from c50compile.support.errors import suggestion
from c50compile.support.limits import MAX_WEIGHT
from c50compile.support.phrasing import shown


def parse_costs(content: bytes, file: str, classes: Sequence[str], encoding: str = "utf-8") -> Costs | None:
    """None if every mistake costs 1."""
    reader = ItemReader(content, file, encoding)
    positions = {label: position for position, label in enumerate(classes)}

    def position_of(item: Item, mark: str) -> int:
        if item.text not in positions:
            hint = suggestion(item.text, positions)
            raise reader.error(f"there is no class {shown(item.text)}{hint}", item.line)
        if item.mark != mark:
            raise reader.error('an entry must read "predicted class, true class: cost"', item.line)
        return positions[item.text]

    given = {}
    while reader.has_more():
        predicted = position_of(reader.item("the predicted class"), ",")
        true = position_of(reader.item("the true class"), ":")
        item = reader.item("the cost")
        cost = number_in(item.text)
        if cost is None or not 0 <= cost <= MAX_WEIGHT:
            raise reader.error(
                f"the cost {shown(item.text)} is not a number from 0 to {MAX_WEIGHT:g}", item.line
            )
        if predicted != true:
            given[predicted, true] = cost
    if all(cost == 1 for cost in given.values()):
        return None
    labels = positions.values()
    return tuple(tuple(given.get((p, t), float(p != t)) for t in labels) for p in labels)
