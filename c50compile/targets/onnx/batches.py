"""Work whose memory grows with both the model and the batch is done a few rows at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from c50compile.targets.onnx.columns import Columns, SomeRows
from c50compile.targets.onnx.graph import BOOL, INT, Graph, Tensor, declared

_BYTES_AT_ONCE = 2**22  # For the largest tensor.
_FEWEST_ROWS = 32

# It gives tensors of shape [rows] or [rows, n]. Their "widths" are 0 or n.
Work = Callable[[Columns], Sequence[Tensor]]


def in_pieces(
    graph: Graph, columns: Columns, rows: Tensor, row_bytes: int, widths: Sequence[int], work: Work
) -> list[Tensor]:
    """Do the work on these rows, in pieces of equal size. The last row fills out the last piece."""
    most = max(_FEWEST_ROWS, _BYTES_AT_ONCE // row_bytes)
    count = graph.op("Size", rows)
    last = graph.op("Sub", count, 1)
    pieces = graph.op("Add", graph.op("Div", last, most), 1)
    size = graph.op("Add", graph.op("Div", last, pieces), 1)
    offsets = graph.op("Range", 0, size, 1)

    body = Graph(outer=graph)
    piece, going = body.fresh(INT), body.fresh(BOOL)
    places = body.op("Min", body.op("Add", offsets, body.op("Mul", piece, size)), last)
    results = work(SomeRows(body, columns, body.gather(rows, places)))
    proto = body.as_body([declared(piece, []), declared(going, [])], [going, *results])
    stacked = graph.several("Loop", [pieces, None], [result.dtype for result in results], body=proto)

    start, end = np.zeros(1, INT), graph.unsqueeze(count, 0)
    return [
        graph.op(
            "Slice", graph.op("Reshape", tensor, np.array([-1, width] if width else [-1], INT)), start, end
        )
        for tensor, width in zip(stacked, widths, strict=True)
    ]


def redone(
    columns: Columns,
    marked: Tensor,
    results: Sequence[Tensor],
    widths: Sequence[int],
    row_bytes: int,
    work: Work,
) -> list[Tensor]:
    """Replace the results of the marked rows. With the core profile's operators, all rows do the work."""
    graph = columns.graph
    if columns.signature.profile == "core":
        return [
            graph.op("Where", graph.unsqueeze(marked, 1) if width else marked, new, old)
            for new, old, width in zip(work(columns), results, widths, strict=True)
        ]
    found = graph.op("NonZero", marked)
    some = Graph(outer=graph)
    pieces = in_pieces(some, columns, some.squeeze(found, 0), row_bytes, widths, work)
    places = some.transpose(found)
    mixed = [some.op("ScatterND", old, places, new) for old, new in zip(results, pieces, strict=True)]
    return graph.several(
        "If",
        [graph.cast(graph.op("Size", found), BOOL)],
        [result.dtype for result in results],
        then_branch=some.as_body([], mixed),
        else_branch=Graph(outer=graph).as_body([], results),
    )
