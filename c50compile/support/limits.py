"""Sizes past which input is refused. docs/limits.md lists them for users."""

MAX_MODEL_BYTES = 256 * 2**20
MAX_DEPTH = 10_000
MAX_NODES = 2_000_000
MAX_LEVELS = 100_000
MAX_CLASSES = 1_000
MAX_INPUTS = 20_000
MAX_MEMBERS = 10_000
# Counts are held densely, one for every class at every node.
MAX_COUNTS = 100_000_000
# Brackets in a condition, and models inside `otherwise`. They are walked by recursion, as formulas are.
MAX_NESTING = 32
MAX_OPERATIONS = 100  # In one formula.
# Every whole number up to here is exact as a double.
MAX_INTEGER = 2**53
# One count or cost in a model file. Sums of them stay finite, even as float32.
MAX_WEIGHT = 1e30
MAX_TABLE_ROWS = 50_000  # Rules in a decision table.
MAX_CELL_CHARACTERS = 2**24
# Rows with frequencies are repeated in memory.
MAX_REPEATED_ROWS = 30_000_000
MAX_REPEATED_CELLS = 300_000_000
