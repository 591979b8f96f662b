"""A model for the tests of the report, whose names would do harm if they did not stay text."""

import numpy as np

from c50compile.data.table import Dataset, Table
from c50compile.ir.conditions import Compare
from c50compile.ir.model import Definition
from c50compile.ir.schema import Input, Kind, Schema, Target
from c50compile.ir.trees import Branch, Leaf, Split, Tree, in_reading_order

COLUMN = "<script>document.title='年龄'</script>"
CLASSES = ("<img src=x onerror=alert(1)>", "拒绝")
LEAVES = 2048


def large_model():
    """A balanced tree, in which the leaf for the number n has the cover n + 3."""
    nodes = {}
    for index in range(1, LEAVES):
        depth = index.bit_length()
        cut = (2 * index + 1 - 2**depth) * (LEAVES >> depth) - 1
        sides = (
            Branch(Compare(COLUMN, "<=", cut), 2 * index),
            Branch(Compare(COLUMN, ">", cut), 2 * index + 1),
        )
        nodes[index] = Split(COLUMN, sides)
    for n in range(LEAVES):
        nodes[LEAVES + n] = Leaf(n % 2, (1.0, n + 2.0) if n % 2 else (n + 2.0, 1.0))
    schema = Schema(Target("结果", CLASSES), (Input(COLUMN, Kind.NUMBER),))
    numbers = np.arange(LEAVES, dtype=float)
    dataset = Dataset(Table(schema.inputs, (numbers,), LEAVES), schema.target, (numbers % 4 == 1) * 1.0)
    return Definition(schema, Tree(in_reading_order(nodes, 1))), dataset
