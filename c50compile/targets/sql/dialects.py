"""The eleven dialects, each as its differences from the defaults in `dialect`."""

from c50compile.support.errors import C50Error, suggestion
from c50compile.targets.sql import readings
from c50compile.targets.sql.dialect import (
    Dialect,
    Limits,
    Literals,
    NameRules,
    Operators,
    Staging,
    TableSyntax,
)

_SELECTED_VALUES = "{name} AS (SELECT * FROM (VALUES\n{rows}\n) AS v ({names}))"
_UNIONS = "{name} ({names}) AS (\n{rows}\n)"

DUCKDB = Dialect(
    "duckdb",
    "DuckDB",
    readings.DUCKDB,
    Staging("chained", without="EXCLUDE", shares_tests=True),  # In 1.4, LATERAL is several times slower.
    NameRules(keywords_pass=True, allows_twins=True),
    Literals(decimal_digits=15),
    Operators(
        quotient="{x} // {y}",
        long_in="list_contains([{items}], {x})",  # A long IN becomes a join, which every row goes through.
        pick="[{items}][{key}]",
    ),
    element="{x}[{key}]",
)

SQLITE = Dialect(
    "sqlite",
    "SQLite",
    readings.SQLITE,
    Staging("nested", fenced="LIMIT -1 OFFSET 0"),
    # A lone "x" is read as a string if there is no such column.
    NameRules(unqualified_quotes="``", allows_twins=True),
    Literals(
        character="char({x})",
        infinity="9e999",
        point_will_do=True,
        exact_parser=False,  # Up to 3.40 at least, it reads 58.035107 as the double next door.
        booleans=("0", "1"),
        date="'{x}'",
        timestamp="'{x}'",
    ),
    Operators(greatest="max", least="min", wide="{x}", floor="CAST({x} AS INTEGER)"),
    TableSyntax(
        # It would scan a short table, and run the tree's CASE again for each of its lines.
        short_table="{name} ({names}) AS MATERIALIZED (SELECT v.* FROM (VALUES\n{rows}\n"
        ") AS v, json_each('[0]'), json_each('[0]')"
        "  -- These add nothing, but make SQLite expect enough lines to index them.\n)",
        most_rows=20_000,  # 3.40 counts the rows of a VALUES in 16 bits. Past that it scans them too.
    ),
    # Before 3.46 its parser has a stack of 100, of which a CASE takes up to six.
    Limits(nesting=8, blend_nesting=5, columns=2000),
)

POSTGRES = Dialect(
    "postgres",
    "PostgreSQL",
    readings.POSTGRES,
    Staging(
        "lateral",
        # A function in FROM is run once for a row. So is a subquery with OFFSET 0, but not in parallel.
        fenced="CROSS JOIN LATERAL (SELECT{comment}\n{columns}\n) AS c50_{alias}\n"
        "CROSS JOIN LATERAL COALESCE(c50_{alias}) AS {alias} ({why}\n  {fields}\n)",
        fenced_column="({x})::{type} AS {name}",
        types={
            "whole": "bigint",
            "double": "float8",
            "boolean": "boolean",
            "text": "text",
            "label": "text",
            "date": "date",
            "timestamp": "timestamp",
        },
    ),
    NameRules(keywords_pass=True, case_blind=False, longest=63, in_bytes=True, truncates=True),
    # With standard_conforming_strings off, a backslash escapes in plain strings too. 0.1e0 is a decimal.
    Literals(
        escaping="backslash",
        encoded="E'{x}'",
        exponent="",
        double="{x}::float8",
        decimal_digits=400,
        infinity="'Infinity'::float8",
    ),
    Operators(pick="(ARRAY[{items}])[{key}]"),
    limits=Limits(columns=1600),
    large_query_advice="Run SET jit = off first: the JIT can take longer to compile a model of this size "
    "than the query takes to run.",
)

MYSQL = Dialect(
    "mysql",
    "MySQL and MariaDB",
    readings.MYSQL,
    Staging(
        "lateral",
        # MariaDB has no LATERAL, but JSON_TABLE can see the tables before it.
        step="CROSS JOIN JSON_TABLE(JSON_ARRAY({comment}\n{columns}\n), '$' COLUMNS "
        "(\n{paths}\n)) AS {alias}",
        column="{x}",
        # Collations ignore case, accents or trailing spaces, so an input's text is taken as bytes.
        types={
            "whole": "BIGINT",
            "double": "DOUBLE",
            "boolean": "BIGINT",
            "text": "LONGBLOB",
            "label": "LONGTEXT CHARACTER SET utf8mb4",
            "date": "DATE",
            "timestamp": "DATETIME(6)",
        },
        copied_text="CAST({x} AS BINARY)",
        # RAND() would turn the cache off too, but would also stop the query from merging into a larger one.
        subquery="(\n{x}\n  WHERE BENCHMARK(0, 0) = 0"
        "  -- Turns off MariaDB's cache, which would take 'A' for 'a'.\n)",
    ),
    # "x" is a string, unless ANSI_QUOTES is set.
    NameRules(quotes="``", longest=64, forbidden=r" \Z|[\U00010000-\U0010ffff]"),
    # What a backslash means depends on sql_mode, and what an accent means on the client's character set.
    Literals(
        escaping="utf-8",
        encoded="CONVERT(X'{x}' USING utf8mb4)",
        decimal_digits=15,
        infinity=None,
        booleans=("0", "1"),
    ),
    Operators(quotient="{x} DIV {y}", wide="{x}", floor="CAST(FLOOR({x}) AS SIGNED)"),
    TableSyntax(_UNIONS, "SELECT {x}", " UNION ALL"),  # The two spell VALUES differently.
    # Each column of a JSON_TABLE is looked for from the start.
    # The text's limit is MariaDB's max_allowed_packet.
    Limits(named=100, text_bytes=16 * 2**20, columns=4096),
)

CLICKHOUSE = Dialect(
    "clickhouse",
    "ClickHouse",
    readings.CLICKHOUSE,
    Staging("chained", subquery=None, let="arrayMap({name} -> {body}, [{x}])[1]"),
    NameRules(quotes="``", backslashes=True, case_blind=False),
    Literals(
        escaping="utf-8",
        encoded="unhex('{x}')",
        infinity="inf",
        point_will_do=True,
        date="'{x}'",
        timestamp="'{x}'",
    ),
    Operators(
        greatest="greatest",
        least="least",
        quotient="intDiv({x}, {y})",
        wide="toInt64({x})",  # CAST would refuse a NULL.
        floor="toInt64({x})",
        not_in="({x} NOT IN ({items}) AND {x} IS NOT NULL)",  # Under transform_null_in, NULL is in no list.
        pick="[{items}][{key}]",
    ),
    TableSyntax("{name} AS (SELECT {fields} FROM VALUES(\n{rows}\n))", field="c{number} AS {name}"),
    Limits(text_bytes=256 * 2**10),  # This is max_query_size, which a query cannot raise for itself.
    element="{x}[{key}]",
    large_query_suffix="SETTINGS max_ast_elements = 500000",
)

SPARK = Dialect(
    "spark",
    "Spark SQL",
    readings.SPARK,
    Staging(
        "lateral",
        # `* EXCEPT` came only with Spark 4.
        step="CROSS JOIN LATERAL (SELECT{comment}\n{columns}\n) AS {alias}",
        subquery=None,
        let="transform(array({x}), {name} -> {body})[0]",
        lets_in_turn=True,
    ),
    NameRules(quotes="``", forbidden=r"\$\{"),  # ${x} is replaced before the query is parsed.
    Literals(escaping="backslash", timestamp="TIMESTAMP_NTZ '{x}'", decimal_digits=15),
    # Its parser reads ahead to the end of every CASE, CAST and bracket, and keeps what it saw, which for a
    # large model takes gigabytes. It need not do that for a function.
    Operators(
        quotient="{x} DIV {y}",
        wide="bigint({x})",
        pick="element_at(array({items}), {key})",
        long_part="positive({x})",
    ),
    element="{x}[{index}]",
    large_query=8_000,
    large_query_advice="Run SET spark.sql.codegen.hugeMethodLimit = 8000 first: "
    "a model of this size can become a method that is too long for Java to compile.",
)

SQLSERVER = Dialect(
    "sqlserver",
    "SQL Server 2022",
    readings.SQLSERVER,
    Staging(
        "lateral",
        step="CROSS APPLY (SELECT{comment}\n{columns}\n) AS {alias}",
        # Copied into each use, a model could pass the limit of 65,535 names and constants in one expression.
        fenced="CROSS APPLY (SELECT TOP 1{comment}\n{columns}\n) AS {alias}",
    ),
    NameRules(quotes="[]", longest=128),  # "x" is a string if QUOTED_IDENTIFIER is off.
    Literals(
        text="N'{x}'",
        character="NCHAR({x})",
        concatenation=" + ",
        infinity=None,
        booleans=("0", "1"),
        date="CAST('{x}' AS DATE)",
        timestamp="CAST('{x}' AS DATETIME2)",
    ),
    tables=TableSyntax(_SELECTED_VALUES),
    limits=Limits(nesting=7, blend_nesting=4, columns=4096),  # CASE nests 10 deep, and COALESCE is a CASE.
)

BIGQUERY = Dialect(
    "bigquery",
    "BigQuery",
    readings.BIGQUERY,
    Staging("chained"),
    NameRules(quotes="``", backslashes=True, longest=300, forbidden=r'[!"$()*,./;?@\[\\\]^`{}~]'),
    Literals(
        escaping="backslash",
        point_will_do=True,
        infinity="CAST('inf' AS FLOAT64)",
        timestamp="DATETIME '{x}'",
    ),
    Operators(
        quotient="DIV({x}, {y})",
        remainder="MOD({x}, {y})",
        wide="{x}",
        floor="CAST(FLOOR({x}) AS INT64)",
        pick="[{items}][ORDINAL({key})]",
    ),
    TableSyntax(
        "{name} AS (SELECT * FROM UNNEST(ARRAY<STRUCT<{fields}>>[\n{rows}\n]))",
        types=("STRING", "INT64", "FLOAT64", "BOOL"),
    ),
    Limits(text_bytes=2**20, view_bytes=256_000, columns=10_000),
)

SNOWFLAKE = Dialect(
    "snowflake",
    "Snowflake",
    readings.SNOWFLAKE,
    # It takes few kinds of correlated subquery, so one is the last resort.
    Staging("chained", without="EXCLUDE", longest_copy=250_000),
    NameRules(case_blind=False, folds_up=True, longest=255),
    # Every numeral is a decimal of up to 38 digits, so a double is read from text.
    Literals(
        escaping="backslash",
        exponent="",
        double="'{x}'::DOUBLE",
        infinity="'inf'::DOUBLE",
        timestamp="CAST('{x}' AS TIMESTAMP_NTZ)",
    ),
    # Dividing whole numbers rounds the result, unless it is whole.
    Operators(quotient="CAST(({x} - {x} % {y}) / {y} AS BIGINT)", wide="{x}", longest_list=16_384),
    TableSyntax(_SELECTED_VALUES),
)

ORACLE = Dialect(
    "oracle",
    "Oracle",
    readings.ORACLE,
    Staging("lateral", step="CROSS APPLY (SELECT{comment}\n{columns}\nFROM dual) {alias}", one_row="dual"),
    NameRules(case_blind=False, folds_up=True, longest=128, in_bytes=True, forbidden='"'),
    # A bare numeral is a decimal NUMBER, which ends at 1e126. SQL*Plus would take & for a variable.
    Literals(
        escaping="utf-16",
        encoded="TO_CHAR(UNISTR('{x}'))",
        double="CAST({x} AS BINARY_DOUBLE)",
        infinity="BINARY_DOUBLE_INFINITY",
        exact_parser=False,
        booleans=("0", "1"),
    ),
    Operators(
        quotient="FLOOR({x} / {y})",
        remainder="MOD({x}, {y})",
        wide="{x}",
        floor="CAST(FLOOR({x}) AS NUMBER)",
        longest_list=1000,
    ),
    TableSyntax(_UNIONS, "SELECT {x} FROM dual", " UNION ALL"),
    Limits(columns=1000),
    table_alias="t",
)

TRINO = Dialect(
    "trino",
    "Trino",
    readings.TRINO,
    Staging(
        "lateral",
        # An expression becomes one Java method, of at most 64 kB, and a column that is used only once is
        # put back into the expression that uses it.
        hoisted="IF({x} IS NOT NULL, {x})",
        subquery=None,
        let="transform(ARRAY[{x}], {name} -> {body})[1]",
    ),
    limits=Limits(part_size=60, text_bytes=1_000_000),  # The last is query.max-length.
    element="{x}[{key}]",
)

DIALECTS = {
    dialect.name: dialect
    for dialect in (
        *(DUCKDB, SQLITE, POSTGRES, MYSQL, CLICKHOUSE, SPARK),
        *(SQLSERVER, BIGQUERY, SNOWFLAKE, ORACLE, TRINO),
    )
}
_OTHER_NAMES = {"postgresql": "postgres", "mariadb": "mysql", "mssql": "sqlserver", "tsql": "sqlserver"}


def dialect_named(name: str) -> Dialect:
    dialect = DIALECTS.get(_OTHER_NAMES.get(name.lower(), name.lower()))
    if dialect is None:
        hint = suggestion(name, DIALECTS) or f"; the dialects are {', '.join(DIALECTS)}"
        raise C50Error(f'there is no SQL dialect "{name}"{hint}')
    return dialect
