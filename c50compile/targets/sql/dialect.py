"""What a dialect can say about itself. The defaults are the standard's, or the commonest spelling.

Texts with {braces} are patterns for `layout.filled`; {x} is the operand.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal


@dataclass(frozen=True)
class NameRules:
    quotes: str = '""'
    unqualified_quotes: str | None = None  # Where they must differ from `quotes`.
    keywords_pass: bool = False  # Whether any word can be a name after a dot or AS, and so needs no quotes.
    backslashes: bool = False  # Whether a backslash escapes, as against doubling the closing quote.
    case_blind: bool = True
    folds_up: bool = False  # Whether a name written without quotes is stored in capitals.
    longest: int | None = None
    in_bytes: bool = False  # The unit of `longest`; otherwise characters.
    truncates: bool = False  # Whether a longer name is cut short, as against refused.
    forbidden: str | None = None  # A regular expression for what no column's name may hold.
    # Whether a query may give two columns one name, so that a query around it quietly takes the first.
    allows_twins: bool = False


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
    decimal_digits: int = 0  # A decimal this short that meets a double becomes the nearest double.
    infinity: str | None = "CAST('Infinity' AS DOUBLE)"
    booleans: tuple[str, str] = ("FALSE", "TRUE")
    date: str = "DATE '{x}'"
    timestamp: str = "TIMESTAMP '{x}'"


@dataclass(frozen=True)
class ColumnReading:
    """How a column of any type becomes a value that compares as the model means, or NULL if it is missing.

    In these, {text} is the column as `text` gives it, and {failure} is `failure` with a message about it.
    """

    double: str  # From a type that holds numbers.
    not_nan: str
    days: str  # Since 1970, from a date.
    microseconds: str  # Since 1970, from a timestamp.
    timestamp: str
    number: str | None = None  # From any type, if `double` and `not_nan` will not do.
    compared_number: str | None = None  # Quicker, but it leaves an integer as it is.
    date: str = "CAST({timestamp} AS DATE)"
    utc: str | None = None  # From the type of a time with a zone.
    boolean: str = "CAST({x} AS BOOLEAN)"  # Of the same type as the literal booleans.
    text: str = "CAST({x} AS VARCHAR)"
    exact: str = "{x}"  # Makes text compare byte for byte.
    text_end: str = ""  # What `exact` appends, and so must be appended to what it is compared with.
    not_empty: str = "NULLIF({x}, {empty})"
    # Tests of a column's type. Without the first, the text `true` passes for a boolean.
    is_boolean: str | None = None
    is_number: str | None = None
    boolean_texts: tuple[str, str] | None = ("false", "true")  # None where there is no such type.
    guesses_booleans: bool = False  # Whether loading a file makes booleans of words such as F.
    keeps_types: bool = True  # Whether a column holds only values of its declared type.
    has_fraction: str = "{x} <> FLOOR({x})"
    failure: str = "CAST({message} AS DOUBLE)"  # Stops the query, and shows the {message}.
    refusing: str = "CASE WHEN {test} THEN {failure} ELSE {x} END"
    note: str = ""  # What a reader needs to be told about these.


@dataclass(frozen=True)
class Operators:
    quotient: str = "{x} / {y}"
    remainder: str = "{x} % {y}"
    greatest: str = "GREATEST"
    least: str = "LEAST"
    wide: str = "CAST({x} AS BIGINT)"
    floor: str = "CAST(FLOOR({x}) AS BIGINT)"
    not_in: str = "{x} NOT IN ({items})"
    long_in: str | None = None  # For more than a few items, where IN would be slow.
    longest_list: int | None = None
    pick: str | None = None  # The {key}th of some constant {items}, from 1.
    long_part: str = "({x})"  # Sets a long sum or subtree apart, and changes nothing.


@dataclass(frozen=True)
class TableSyntax:
    """A table of constants, as an item of WITH.

    It has {rows} and {names}. {fields} are the names again, each written as `field`.
    """

    table: str = "{name} ({names}) AS (VALUES\n{rows}\n)"
    row: str = "({x})"
    between: str = ","
    field: str = "{name} {type}"  # It has a {number} too, from 1.
    types: tuple[str, str, str, str] = ("", "", "", "")  # Of text, whole numbers, doubles and booleans.
    short_table: str | None = None  # For one of few rows.
    most_rows: int | None = None  # In one VALUES.


@dataclass(frozen=True)
class Staging:
    """How a step's values are worked out for a row and given names. `arranging` has the three ways."""

    layout: Literal["lateral", "chained", "nested"]
    # A lateral step has an {alias}, a {comment} and its {columns}, each of which is written as `column`.
    step: str = "CROSS JOIN LATERAL (SELECT{comment}\n{columns}\n) AS {alias}"
    column: str = "{x} AS {name}"
    # What keeps a step's expressions from being copied into each use: it takes the place of `step`, or in
    # the other layouts it follows the step's query.
    fenced: str | None = None
    fenced_column: str = "{x} AS {name}"
    # Where a step must declare its columns, as {fields} or as JSON {paths}: the {type} for each of `Holds`.
    types: Mapping[str, str] = field(default_factory=dict, hash=False)
    copied_text: str = "({x})"  # An input's text, where no step's type makes it compare exactly.
    without: str = "EXCEPT"  # As in `SELECT * EXCEPT (a)`.
    shares_tests: bool = False  # Whether it gains by a step of the tests of text that many trees make.
    hoisted: str | None = None  # Where a long part must go in a step: how to use its name, {x}.
    # An expression has no FROM. A long one has its steps in a `subquery`, or else names values with `let`.
    longest_copy: int = 50_000  # Characters.
    subquery: str | None = "(\n{x}\n)"
    one_row: str = "(SELECT 1 AS one) AS c50_row"
    let: str | None = None  # {body}, in which {name} stands for {x}.
    lets_in_turn: bool = False  # Spark's time to plan doubles with each lambda that is inside another.


@dataclass(frozen=True)
class Limits:
    nesting: int = 16  # Of a tree's own CASEs, leaving room for those around it.
    blend_nesting: int = 16
    part_size: int | None = None  # A subtree with more tests than this is a long part.
    named: int = 900  # Past this many, rules and trees are written where they are used, with no column each.
    text_bytes: int | None = None
    view_bytes: int | None = None
    columns: int | None = None


@dataclass(frozen=True)
class Dialect:
    name: str
    product: str
    reading: ColumnReading
    staging: Staging
    names: NameRules = NameRules()
    literals: Literals = Literals()
    operators: Operators = Operators()
    tables: TableSyntax = TableSyntax()
    limits: Limits = Limits()
    # How to take an array's element, by its {key} from 1 or its {index} from 0. A dialect that says so has a
    # loop in templates/sql/walks.
    element: str | None = None
    table_alias: str = "AS t"
    large_query: int = 25_000  # Characters.
    large_query_advice: str = ""
    large_query_suffix: str = ""

    @property
    def has_infinity(self) -> bool:
        return self.literals.infinity is not None
