"""The eleven dialects, each as its differences from the defaults in `dialect`."""

import math

from c50compile.data.conventions import MISSING_WORDS, TRUTHS
from c50compile.support.errors import C50Error, suggestion
from c50compile.targets.sql.dialect import (
    Arrays,
    Checks,
    Dialect,
    Limits,
    Literals,
    Names,
    Operators,
    Reading,
    Staging,
)

_DERIVED_LET = "(SELECT {body} FROM (SELECT {x} AS {name}) AS {name}_row)"
_FALSE, _TRUE = (str(tuple(word for word in TRUTHS if TRUTHS[word] == truth)) for truth in (0, 1))
_NO_GAP_WORD = "lower(trim({x})) NOT IN ('" + "','".join(sorted(MISSING_WORDS)) + "')"

# A plain cast would put a time that has a zone on the session's clock, and models are in UTC.
_DUCKDB_TIME = (
    "IF(typeof({x}) = 'TIMESTAMP WITH TIME ZONE', make_timestamp(epoch_us({x}::TIMESTAMPTZ)), {x}::TIMESTAMP)"
)
_POSTGRES_TIME = (
    "CASE WHEN pg_typeof({x}) = 'timestamptz'::regtype"
    " THEN timezone('UTC', {x}::timestamptz) ELSE {x}::timestamp END"
)

DUCKDB = Dialect(
    "duckdb",
    "DuckDB",
    Reading(
        # A FLOAT or DECIMAL column would otherwise pull the constant down to its own type.
        number="NULLIF(CAST({x} AS DOUBLE), 'NaN')",
        lenient_number="NULLIF(IF(typeof({x}) = 'VARCHAR', NULLIF({x}::TEXT, '')::DOUBLE, {x}::DOUBLE),"
        " 'NaN')",
        text='CAST({x} AS VARCHAR) COLLATE "binary"',  # A column may be declared case-blind.
        # Its CSV reader makes a BOOLEAN column of yes and no, or of T and F.
        worded="IF(typeof({x}) = 'BOOLEAN',"
        " CASE {x}::TEXT WHEN 'true' THEN {true} WHEN 'false' THEN {false} END, {x}::TEXT)",
        date=f"CAST({_DUCKDB_TIME} AS DATE)",
        timestamp=_DUCKDB_TIME,
        days="({x} - DATE '1970-01-01')",
        microseconds="epoch_us({x})",
    ),
    # Comprehensions, since the two spellings of a lambda each fail in some release.
    # Under an aggregate its optimiser follows every use of a step's column afresh, which for a blend
    # spread over steps takes minutes.
    Staging(without="EXCLUDE", let="[{body} FOR {name} IN [{x}]][1]", lets_records=True, blends_inline=True),
    literals=Literals(converts_slowly=True),
    operators=Operators(
        quotient="({x} // {y})",
        long_in="list_contains({list}, {x})",  # A long IN becomes a join, which every row goes through.
        pick="[{items}][{key}]",
        typed_picks={float: "('[{items}]'::DOUBLE[])[{key}]"},
        whole_list="'[{items}]'::INT[]",  # One constant to plan, however long the list.
    ),
    limits=Limits(walks_past=120),
    arrays=Arrays(each="[{x} FOR {name} IN [{range}]]", element="{x}[{key}]", pack="[{items}]"),
    is_vectorised=True,
)

SQLITE = Dialect(
    "sqlite",
    "SQLite",
    Reading(
        number="CAST({x} AS REAL)",  # As text, '10' is less than 9.5.
        # The cast makes 0 of an empty cell, as of any text that is no number.
        impostor=0.0,
        number_known="CAST({x} AS NUMERIC) = {x}",
        number_missing="(CAST({x} AS NUMERIC) = {x}) IS NOT 1",
        text="CAST({x} AS TEXT) COLLATE BINARY",
        boolean=f"CASE WHEN lower({{x}}) IN {_TRUE} THEN 1 WHEN lower({{x}}) IN {_FALSE} THEN 0 END",
        # Dates are ISO text. Its own functions stop at milliseconds, so the fraction is set aside.
        date="date({x})",
        timestamp="(datetime(substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789'))"
        " || substr(printf('%.6f', substr({x}, 20, 7)), -7))",
        days="(strftime('%s', {x}) / 86400)",
        microseconds="(strftime('%s', substr({x}, 1, 19)) * 1000000 + substr({x}, 21))",
    ),
    Staging(subquery="(WITH {steps}\nSELECT {body} FROM {alias})"),
    Names(unqualified_quotes="``"),  # A lone "x" is read as a string if there is no such column.
    Literals(
        character="char({x})",
        point_will_do=True,
        exact_parser=False,  # Up to 3.40 at least, it reads 58.035107 as the double next door.
        booleans=("0", "1"),
        date="'{x}'",
        timestamp="'{x}'",
    ),
    Operators(greatest="max", wide="{x}", floor="CAST({x} AS INTEGER)"),
    # Before 3.46 its parser has a stack of 100, of which a CASE takes up to six.
    Limits(nesting=9, blend_nesting=6, walks_past=3000, columns=2000),
    Arrays(
        each="(SELECT json_group_array({x})\nFROM (SELECT value AS {name} FROM json_each('[{range}]')))",
        element="json_extract({x}, '$[{index}]')",
        pack="'[' || {items} || ']'",  # json_array takes only 127 values.
        item="json_quote({x})",
        between="|| ',' ||",
    ),
    Checks(
        # Only text sorts after infinity.
        no_number="+{x} > 9e999 AND CAST({x} AS NUMERIC) <> {x} AND " + _NO_GAP_WORD,
        unread="{x} <> '' AND {value} IS NULL AND " + _NO_GAP_WORD,
        failure="{test} AND json_extract('0', {message} || ': ' || {x})",
    ),
)

# PostgreSQL compiles the expressions of any plan that looks costly, which for a model takes far longer
# than running it. It neither prices nor compiles a row of VALUES that holds a subquery, so large
# expressions are put in one. The subquery is never run, and the second row keeps the VALUES from
# being dissolved.
_UNCOMPILED = (
    "(VALUES ((SELECT TRUE) OR 1 IN (SELECT 1),\n{values}\n), ((SELECT FALSE) AND 1 IN (SELECT 1), {nulls}))"
)
# A volatile condition stops the planner from caching a step by its inputs, which is many times slower.
_UNCACHED = "{first} IS NOT NULL OR clock_timestamp() IS NOT NULL"

POSTGRES = Dialect(
    "postgres",
    "PostgreSQL",
    Reading(
        number="{x}::float8",
        impostor=math.inf,  # NaN is greater than every number.
        number_known="{x}::float8 <> 'NaN'",
        number_missing="NULLIF({x}::float8, 'NaN') IS NULL",
        text='{x}::text COLLATE "C"',
        boolean="{x}::boolean",
        date=f"CAST({_POSTGRES_TIME} AS date)",
        timestamp=_POSTGRES_TIME,
        days="({x} - DATE '1970-01-01')",
        microseconds="(EXTRACT(EPOCH FROM {x}) * 1000000)::float8",
    ),
    Staging(
        step="JOIN LATERAL (SELECT\n{pairs}\nOFFSET 0) AS {alias} ON " + _UNCACHED,
        heavy_step=f"JOIN LATERAL {_UNCOMPILED} AS {{alias}} ({{alias}}_is_real, {{names}})"
        f"\n  ON {{alias}}_is_real AND ({_UNCACHED})",
        subquery="(SELECT {body}\nFROM (SELECT) AS {alias}_start\n{steps})",
    ),
    Names(case_blind=False, longest=63, in_bytes=True, truncates=True),
    # With standard_conforming_strings off, a backslash escapes in plain strings too. 0.1e0 is a decimal.
    Literals(escaping="backslash", encoded="E'{x}'", exponent="", double="{x}::float8"),
    Operators(
        pick="(ARRAY[{items}])[{key}]",
        typed_picks={float: "(ARRAY[{items}]::float8[])[{key}]"},
        # An array of text is searched from its start.
        long_picks={str: "({json}::jsonb ->> ({key} - 1)::int)"},
    ),
    Limits(walks_past=50_000, columns=1600),
    Arrays(
        each="ARRAY(SELECT {x} FROM unnest(ARRAY[{range}]) AS {name})",
        heavy_each="ARRAY(SELECT v.total FROM unnest(ARRAY[{range}]) AS {name},\nLATERAL "
        + _UNCOMPILED.format(values="{x}", nulls="NULL")
        + " AS v (is_real, total) WHERE v.is_real)",
        element="{x}[{key}]",
        pack="ARRAY[{items}]",
    ),
)

# Every type but text has the character set `binary`. The first test lets numbers through sooner.
_MYSQL_TEXT = "COERCIBILITY({x}) < 5 AND CHARSET({x}) <> 'binary'"

MYSQL = Dialect(
    "mysql",
    "MySQL and MariaDB",
    Reading(
        number="({x} + 0e0)",
        impostor=0.0,  # An empty string counts as 0. Only zeros are measured, since that is slow.
        number_known="({x} <> 0e0 OR LENGTH({x}) > 0)",
        number_missing="({x} <> 0e0 OR LENGTH({x}) > 0) IS NOT TRUE",
        # Collations ignore case, accents or trailing spaces, and a latin1 column has other bytes.
        text="CAST(CONVERT({x} USING utf8mb4) AS BINARY)",
        boolean=f"CASE WHEN LOWER(CONVERT({{x}} USING utf8mb4)) IN {_TRUE} THEN TRUE"
        f" WHEN LOWER(CONVERT({{x}} USING utf8mb4)) IN {_FALSE} THEN FALSE"
        " WHEN CHARSET({x}) = 'binary' THEN {x} <> 0 END",
        timestamp="CAST({x} AS DATETIME(6))",
        days="DATEDIFF({x}, DATE '1970-01-01')",
        microseconds="TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', {x})",
    ),
    Staging(
        # MariaDB has no LATERAL, but JSON_TABLE can see the tables before it.
        step="CROSS JOIN JSON_TABLE(JSON_ARRAY(\n{values}\n), '$' COLUMNS ({paths})) AS {alias}",
        skipping_step="LEFT JOIN JSON_TABLE(IF({condition}, JSON_ARRAY(\n{values}\n), NULL),"
        " '$' COLUMNS ({paths})) AS {alias} ON TRUE",
        # MariaDB's cache of subqueries would give 'A' the answer for 'a'. BENCHMARK(0, 0) does nothing but
        # turn it off; RAND() would too, but would also stop the query from merging into a larger one.
        subquery="(SELECT {body}\nFROM (SELECT 1) AS {alias}_start\n{steps}\nWHERE BENCHMARK(0, 0) = 0)",
        steps_take_subqueries=False,  # In MySQL, a subquery in JSON_TABLE's argument sees no outer column.
    ),
    # "x" is a string, unless ANSI_QUOTES is set.
    Names(quotes="``", longest=64, forbidden=r" \Z|[\U00010000-\U0010ffff]"),
    # What a backslash means depends on sql_mode, and what an accent means on the client's character set.
    Literals(escaping="utf-8", encoded="CONVERT(X'{x}' USING utf8mb4)"),
    Operators(
        quotient="({x} DIV {y})",
        wide="{x}",
        floor="CAST(FLOOR({x}) AS SIGNED)",
        pick="ELT({key}, {items})",  # It gives text.
        typed_picks={
            float: "(ELT({key}, {items}) + 0e0)",
            int: "CAST(ELT({key}, {items}) AS SIGNED)",
            bool: "CAST(ELT({key}, {items}) AS SIGNED)",
        },
    ),
    Limits(text_bytes=16 * 2**20, columns=4096),  # MariaDB's max_allowed_packet.
    checks=Checks(
        no_number=_MYSQL_TEXT + " AND CONVERT({x} USING utf8mb4)"
        " NOT REGEXP '^( *[-+]?([0-9]+[.]?|[0-9]*[.][0-9]+)([eE][-+]?[0-9]+)? *)?$'",
        unread=_MYSQL_TEXT + " AND LENGTH({x}) > 0 AND {value} IS NULL",
        # The error for an overflow quotes the expression.
        failure="{test} AND EXP(LENGTH(CONCAT({message}, LENGTH({x}))) * 999)",
    ),
    has_infinity=False,
)

_CLICKHOUSE_TEXT = "toTypeName({x}) LIKE '%String%' AND toString({x}) != ''"

CLICKHOUSE = Dialect(
    "clickhouse",
    "ClickHouse",
    Reading(
        number="if(isNaN(toFloat64({x})), NULL, toFloat64({x}))",  # NaN fails both <= and >.
        lenient_number="if(isNaN(toFloat64(toNullable({x}))), NULL, toFloat64(toNullable({x})))",
        text="toString({x})",
        boolean="toBool({x})",
        date="toDate32({x})",
        # By way of text, so that it is the time on the column's own clock.
        timestamp="toDateTime64(toString({x}), 6, 'UTC')",
        days="toInt32({x})",
        microseconds="toUnixTimestamp64Micro({x})",
    ),
    Staging(let="arrayMap({name} -> {body}, [{x}])[1]"),
    Names(quotes="``", backslashes=True, case_blind=False),
    Literals(escaping="utf-8", encoded="unhex('{x}')", point_will_do=True, date="'{x}'", timestamp="'{x}'"),
    Operators(
        greatest="greatest",
        quotient="intDiv({x}, {y})",
        wide="toInt64({x})",  # CAST would refuse a NULL.
        floor="toInt64({x})",
        not_in="({x} NOT IN ({items}) AND {x} IS NOT NULL)",  # Under transform_null_in, NULL is in no list.
        pick="arrayElementOrNull([{items}], {key})",
        two_way="if({test}, {x}, {y})",  # It runs on whole columns, whereas a longer CASE goes row by row.
    ),
    # The text's limit is max_query_size, which a query cannot raise for itself.
    Limits(walks_past=50, text_bytes=256 * 2**10),
    Arrays(each="arrayMap({name} -> {x}, [{range}])", element="{x}[{key}]"),
    Checks(  # It makes NULL of Nullable text that it cannot convert.
        no_number=_CLICKHOUSE_TEXT + " AND toFloat64OrNull(toString({x})) IS NULL",
        unread=_CLICKHOUSE_TEXT + " AND {value} IS NULL",
        failure="throwIf(ifNull({test}, 0), {message})",
        checked="[{x}][1 + (\n{failures}\n)]",  # Inside a CASE, a tree is many times slower.
    ),
    large_query_suffix="SETTINGS max_ast_elements = 500000",
    is_vectorised=True,
)

SPARK = Dialect(
    "spark",
    "Spark SQL",
    Reading(
        number="nanvl(CAST({x} AS DOUBLE), NULL)",  # NaN is greater than every number.
        lenient_number="nanvl(CAST(IF(typeof({x}) = 'string' AND CAST({x} AS STRING) = '', NULL, {x})"
        " AS DOUBLE), NULL)",
        text="CAST({x} AS STRING)",
        timestamp="CAST({x} AS TIMESTAMP_NTZ)",
        days="unix_date({x})",
        microseconds="timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', {x})",
    ),
    Staging(
        # `* EXCEPT` came only with Spark 4.
        step="LATERAL VIEW inline(array(struct(\n{pairs}\n))) {alias} AS {names}",
        # Spark would make one Java method of a large model, too long for the JVM to compile. It generates no
        # code for zip_with, and walks what is inside it as a tree, which is many times faster.
        heavy_step="LATERAL VIEW inline(zip_with(array(0), array(0), (c50__a, c50__b) ->"
        " named_struct(\n{fields}\n)))"
        " {alias} AS {names}",
        let="transform(array({x}), {name} -> {body})[0]",
    ),
    Names(quotes="``", forbidden=r"\$\{"),  # ${x} is replaced before the query is parsed.
    Literals(escaping="backslash", timestamp="TIMESTAMP_NTZ '{x}'"),
    # Its parser reads ahead to the end of every CASE, CAST and bracket, and keeps what it saw, which for a
    # large model takes gigabytes. It need not do that for a function.
    Operators(
        quotient="({x} DIV {y})",
        remainder="mod({x}, {y})",
        wide="bigint({x})",
        pick="try_element_at(array({items}), int({key}))",
        two_way="IF({test}, {x}, {y})",
        long_part="positive({x})",
    ),
    Limits(light_size=70, walks_past=120),
    arrays=Arrays(each="transform(array({range}), {name} -> {x})", element="{x}[{index}]"),
)

SQLSERVER = Dialect(
    "sqlserver",
    "SQL Server 2022",
    Reading(
        number="CAST({x} AS DOUBLE PRECISION)",
        impostor=0.0,  # An empty string is cast to 0.
        number_known="LEN({x}) > 0",
        number_missing="COALESCE(LEN({x}), 0) = 0",
        # = ignores trailing spaces under every collation, so none is left trailing.
        text="(CAST({x} AS NVARCHAR(MAX)) + N'|') COLLATE Latin1_General_BIN2",
        text_end="|",
        boolean="CAST({x} AS BIT)",
        timestamp="CAST({x} AS DATETIME2)",
        days="DATEDIFF(DAY, CAST('1970-01-01' AS DATE), {x})",
        microseconds="DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIME2), {x})",
    ),
    Staging(step="CROSS APPLY (SELECT\n{pairs}\n) AS {alias}", let=_DERIVED_LET),
    Names(quotes="[]", longest=128),  # "x" is a string if QUOTED_IDENTIFIER is off.
    Literals(
        text="N'{x}'",
        character="NCHAR({x})",
        concatenation=" + ",
        booleans=("0", "1"),
        date="CAST('{x}' AS DATE)",
        timestamp="CAST('{x}' AS DATETIME2)",
    ),
    limits=Limits(nesting=7, blend_nesting=4, columns=4096),  # CASE nests 10 deep, and COALESCE is a CASE.
    has_infinity=False,
)

BIGQUERY = Dialect(
    "bigquery",
    "BigQuery",
    Reading(
        number="IF(IS_NAN(CAST({x} AS FLOAT64)), NULL, CAST({x} AS FLOAT64))",
        text="COLLATE(CAST({x} AS STRING), '')",  # The empty collation takes away a column's own.
        boolean="CAST({x} AS BOOL)",
        timestamp="CAST({x} AS DATETIME)",
        days="UNIX_DATE({x})",
        microseconds="DATETIME_DIFF({x}, DATETIME '1970-01-01 00:00:00', MICROSECOND)",
    ),
    Staging(let=_DERIVED_LET),
    Names(quotes="``", backslashes=True, longest=300, forbidden=r'[!"$()*,./;?@\[\\\]^`{}~]'),
    Literals(escaping="backslash", timestamp="DATETIME '{x}'"),
    Operators(
        quotient="DIV({x}, {y})",
        remainder="MOD({x}, {y})",
        wide="{x}",
        floor="CAST(FLOOR({x}) AS INT64)",
        pick="[{items}][SAFE_ORDINAL({key})]",
    ),
    Limits(text_bytes=2**20, columns=10_000),
    Arrays(
        each="ARRAY(SELECT {x} FROM UNNEST([{range}]) AS {name} ORDER BY {name})",
        element="{x}[OFFSET({index})]",
    ),
)

SNOWFLAKE = Dialect(
    "snowflake",
    "Snowflake",
    Reading(
        number="NULLIF(CAST({x} AS DOUBLE), CAST('NaN' AS DOUBLE))",  # NaN equals itself, and is greatest.
        text="COLLATE(CAST({x} AS VARCHAR), 'utf8')",
        timestamp="CAST({x} AS TIMESTAMP_NTZ)",
        days="DATEDIFF(DAY, DATE '1970-01-01', {x})",
        microseconds="DATEDIFF(MICROSECOND, CAST('1970-01-01' AS TIMESTAMP_NTZ), {x})",
    ),
    Staging(without="EXCLUDE"),
    Names(case_blind=False, folds_up=True, longest=255),
    # Every numeral is a decimal of up to 38 digits, so a double is read from text.
    Literals(
        escaping="backslash", exponent="", double="'{x}'::DOUBLE", timestamp="CAST('{x}' AS TIMESTAMP_NTZ)"
    ),
    # Dividing whole numbers rounds the result, unless it is whole.
    Operators(quotient="CAST(({x} - {x} % {y}) / {y} AS BIGINT)", wide="{x}", longest_list=16_384),
    Limits(text_bytes=2**20),
)

ORACLE = Dialect(
    "oracle",
    "Oracle",
    Reading(
        number="NANVL(CAST({x} AS BINARY_DOUBLE), NULL)",  # NaN is greater than every number.
        # Concatenation gives a VARCHAR2, which is not compared with padding as a CHAR is.
        text="({x} || '') COLLATE BINARY",
        empty_is_null=True,
        boolean="CAST({x} AS NUMBER)",
        date="TRUNC(CAST({x} AS DATE))",
        days="({x} - DATE '1970-01-01')",
        microseconds="((TRUNC({x}) - DATE '1970-01-01') * 86400000000 + TO_NUMBER(TO_CHAR({x}, 'SSSSSFF6')))",
    ),
    Staging(
        step="CROSS APPLY (SELECT\n{pairs}\nFROM dual) {alias}",
        let="(SELECT {body} FROM (SELECT {x} AS {name} FROM dual))",
    ),
    Names(case_blind=False, folds_up=True, longest=128, in_bytes=True, forbidden='"'),
    # A bare numeral is a decimal NUMBER, which ends at 1e126. SQL*Plus would take & for a variable.
    Literals(
        escaping="utf-16",
        encoded="TO_CHAR(UNISTR('{x}'))",
        double="CAST({x} AS BINARY_DOUBLE)",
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
    Limits(columns=1000),
    table_alias="t",
)

TRINO = Dialect(
    "trino",
    "Trino",
    Reading(
        number="IF(is_nan(CAST({x} AS DOUBLE)), NULL, CAST({x} AS DOUBLE))",
        timestamp="CAST({x} AS TIMESTAMP(6))",
        days="date_diff('day', DATE '1970-01-01', {x})",
        # date_diff stops at milliseconds.
        microseconds="(date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', {x}))"
        " * 1000000 + CAST(substr(rpad(CAST({x} AS VARCHAR), 26, '0'), 21) AS BIGINT))",
    ),
    Staging(
        step="CROSS JOIN LATERAL (SELECT\n{pairs}\n) AS {alias}",
        let="transform(ARRAY[{x}], {name} -> {body})[1]",
        # An expression becomes one Java method, of at most 64 kB, and a column that is used only once is
        # put back into the expression that uses it.
        hoisted="IF({x} IS NOT NULL, {x})",
    ),
    operators=Operators(
        long_picks={
            kind: f"element_at(CAST(json_parse({{json}}) AS ARRAY({name})), {{key}})"
            for kind, name in {str: "VARCHAR", float: "DOUBLE", int: "BIGINT", bool: "BOOLEAN"}.items()
        },
    ),
    limits=Limits(part_size=60, walks_past=120, text_bytes=1_000_000),  # The last is query.max-length.
    arrays=Arrays(each=None, element="{x}[{key}]"),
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
