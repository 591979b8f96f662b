"""Work whose memory grows with both the model and the batch is done a few rows at a time."""

from collections.abc import Callable, Sequence

import numpy as np

from c50compile.targets.onnx.columns import InputTensors, SomeRows
from c50compile.targets.onnx.graph import BOOL, INT, Graph, Tensor, declared

_BYTES_AT_ONCE = 2**22  # For the largest tensor.
_FEWEST_ROWS = 32

# It gives tensors of shape [rows] or [rows, n]. Their "widths" are 0 or n.
Work = Callable[[InputTensors], Sequence[Tensor]]


def in_pieces(
    graph: Graph, columns: InputTensors, rows: Tensor, row_bytes: int, widths: Sequence[int], work: Work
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

    return _unstacked(graph, stacked, widths, graph.unsqueeze(count, 0))


def _unstacked(graph: Graph, stacked: Sequence[Tensor], widths: Sequence[int], count: Tensor) -> list[Tensor]:
    shapes = (np.array([-1, width] if width else [-1], INT) for width in widths)
    return [
        graph.op("Slice", graph.op("Reshape", tensor, shape), np.zeros(1, INT), count, np.zeros(1, INT))
        for tensor, shape in zip(stacked, shapes, strict=True)
    ]


def scanned(columns: InputTensors, widths: Sequence[int], work: Work) -> list[Tensor]:
    """Do the work on all rows, in pieces of a fixed size, as runtimes without Loop can."""
    graph, count = columns.graph, columns.row_count
    # There is always some filling, since a Scan must have a piece even for an empty batch.
    pieces = graph.op("Add", graph.op("Div", count, _FEWEST_ROWS), 1)
    whole, shape = columns.matrix(), [_FEWEST_ROWS, len(columns.signature.taken)]
    longer = graph.concat([whole, graph.op("Expand", np.zeros(1, whole.dtype), np.array(shape, INT))])
    filled = graph.op(
        "Slice", longer, np.zeros(1, INT), graph.op("Mul", pieces, _FEWEST_ROWS), np.zeros(1, INT)
    )
    cut_up = graph.op("Reshape", filled, graph.concat([pieces, graph.constant(shape, INT)]))

    body = Graph(outer=graph)
    piece = body.fresh(whole.dtype)
    # This copy keeps tract from moving the work back out of the Scan.
    places = body.op("Expand", np.arange(shape[1], dtype=INT), np.array(shape, INT))
    results = work(InputTensors(body, columns.signature, body.op("GatherElements", piece, places, axis=1)))
    shapes = [[_FEWEST_ROWS, width] if width else [_FEWEST_ROWS] for width in widths]
    proto = body.as_body([declared(piece, shape)], results, shapes)
    stacked = graph.several("Scan", [cut_up], [r.dtype for r in results], body=proto, num_scan_inputs=1)
    return _unstacked(graph, stacked, widths, count)


def redone(
    columns: InputTensors,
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
