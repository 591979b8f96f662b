"""What a dialect can say about itself. The defaults are the standard's, or the commonest spelling.

Texts with {braces} are patterns for `str.format`; {x} is the operand.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class Names:
    quotes: str = '""'
    unqualified_quotes: str | None = None  # Where they must differ from `quotes`.
    backslashes: bool = False  # Whether a backslash escapes, as against doubling the closing quote.
    case_blind: bool = True
    folds_up: bool = False  # Whether a name written without quotes is stored in capitals.
    longest: int | None = None
    in_bytes: bool = False  # The unit of `longest`; otherwise characters.
    truncates: bool = False  # Whether a longer name is cut short, as against refused.
    forbidden: str | None = None  # A regular expression for what no column's name may hold.


@dataclass(frozen=True)
class Literals:
    text: str = "'{x}'"
    # How awkward text is written: by joining it with `character`s, with backslashes, or whole in `encoded`.
    escaping: Literal["joined", "backslash", "utf-8", "utf-16"] = "joined"
    character: str = "CHR({x})"
    concatenation: str = " || "
    encoded: str = "'{x}'"
    exponent: str = "e0"  # What makes a numeral without an exponent a double.
    point_will_do: bool = False  # Whether a decimal point makes it one too.
    double: str = "{x}"
    exact_parser: bool = True  # Whether the shortest numeral of every double is read back as that double.
    converts_slowly: bool = False  # Whether planning pays dearly for each constant of another type.
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    date: str = "DATE '{x}'"
    timestamp: str = "TIMESTAMP '{x}'"


@dataclass(frozen=True)
class Reading:
    """How a column, whatever its type, becomes a value that compares as the model means."""

    number: str
    days: str  # Since 1970, from a date.
    microseconds: str  # Since 1970, from a timestamp.
    # Where `number` lets some gaps pose as a number: that number, and the tests that tell them apart.
    impostor: float | None = None
    number_known: str = ""
    number_missing: str = ""
    lenient_number: str | None = None  # Takes an empty string too, but is too long to write at every test.
    text: str = "CAST({x} AS VARCHAR)"
    # What goes into `text` if loading may have made booleans of the levels {true} and {false}.
    worded: str | None = None
    text_end: str = ""  # What `text` appends, and so must be appended to what it is compared with.
    empty_is_null: bool = False
    boolean: str = "CAST({x} AS BOOLEAN)"  # Of the same type as the literal booleans.
    date: str = "CAST({x} AS DATE)"
    timestamp: str = "CAST({x} AS TIMESTAMP)"


@dataclass(frozen=True)
class Checks:
    """For an engine that reads any text as some value or as NULL, where others stop with an error."""

    no_number: str  # That a column holds text which is neither a number nor a gap.
    unread: str  # That it holds something other than a gap, and yet its {value} is NULL.
    failure: str  # False, unless the {test} holds; it then stops the query, and shows the {message}.
    checked: str = "CASE WHEN\n{failures}\nTHEN NULL ELSE {x} END"  # The prediction {x}, after them.


@dataclass(frozen=True)
class Operators:
    greatest: str = "GREATEST"
    quotient: str = "({x} / {y})"
    remainder: str = "({x} % {y})"
    wide: str = "CAST({x} AS BIGINT)"
    floor: str = "CAST(FLOOR({x}) AS BIGINT)"
    not_in: str = "{x} NOT IN ({items})"
    long_in: str | None = None  # For more than a few items, where IN would be slow.
    whole_list: str = "[{items}]"  # The {list} of `long_in`, if its items are whole numbers.
    longest_list: int | None = None
    # The {key}th of some constant {items}, from 1, and NULL past their end; perhaps by the items' type.
    pick: str | None = None
    typed_picks: Mapping[type, str] = field(default_factory=dict)
    long_picks: Mapping[type, str] = field(default_factory=dict)  # For many items, given as {json}.
    two_way: str | None = None  # {x} if {test} holds and otherwise {y}, where that is faster than CASE.
    long_part: str = "({x})"  # Sets a long sum or subtree apart, and changes nothing.


@dataclass(frozen=True)
class Arrays:
    """Several doubles in one value, so that a blend is written once for all classes."""

    each: str | None  # The {x} for {name} in {range}, which is 1,2,3 and so on.
    element: str  # By its {key} from 1, or its {index} from 0.
    heavy_each: str | None = None
    # To carry several values out of a subquery.
    pack: str = ""
    item: str = "{x}"
    between: str = ","


@dataclass(frozen=True)
class Staging:
    """How a value is worked out once for a row and given a name.

    A step defines several: it has {names}, their {values}, both as {pairs}, and an {alias}.
    """

    step: str | None = None  # To follow the table in FROM. Without it, each step is a query over the last.
    skipping_step: str | None = None  # For one that only the rows which meet a {condition} need.
    heavy_step: str | None = None  # For a step of a large model.
    hoisted: str | None = None  # Where a long part must go in a step: how to use its name, {x}.
    without: str = "EXCEPT"  # As in `SELECT * EXCEPT (a)`.
    # A row engine pays for every step on every row, so it keeps steps in scalar subqueries.
    subquery: str | None = None
    steps_take_subqueries: bool = True
    let: str | None = None  # {body}, in which {name} stands for {x}: for an expression, which has no FROM.
    # Where each `let` doubles the time to plan what is inside it: one record holds all the values of a step.
    lets_records: bool = False
    blends_inline: bool = False  # Whether a blend is better kept in one expression than given steps.


@dataclass(frozen=True)
class Limits:
    nesting: int = 32  # Of a tree's own CASEs, leaving room for those around it.
    blend_nesting: int = 16
    part_size: int | None = None  # A subtree with more tests than this is a long part.
    light_size: int = 200  # In tests. A larger model is heavy: compiling it takes longer than running it.
    # For a dialect with a loop in templates/sql/walks: the nodes times classes past which a blend takes it.
    walks_past: int | None = None
    text_bytes: int | None = None
    columns: int | None = None


@dataclass(frozen=True)
class Dialect:
    name: str
    product: str
    reading: Reading
    staging: Staging
    names: Names = Names()
    literals: Literals = Literals()
    operators: Operators = field(default_factory=Operators)
    limits: Limits = Limits()
    arrays: Arrays | None = None
    checks: Checks | None = None
    table_alias: str = "AS t"
    large_query_suffix: str = ""
    has_infinity: bool = True
    # Whether it works a column at a time, so that NULL tests and text results cost more than lookups.
    is_vectorised: bool = False
