"""How each dialect reads a column whose type it has not been told."""

from c50compile.data.conventions import TRUTHS
from c50compile.targets.sql.dialect import ColumnReading

_FALSE, _TRUE = (str(tuple(word for word in TRUTHS if TRUTHS[word] == truth)) for truth in (0, 1))
_ZONE = "':.*[-+Z]'"  # Text that matches has a zone after its time of day.
_ISO_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}"

DUCKDB = ColumnReading(
    double="{x}::DOUBLE",  # A FLOAT or DECIMAL column would otherwise pull the constant down to its own type.
    not_nan="NULLIF({x}, 'NaN')",
    number="NULLIF(IF(typeof({x}) = 'VARCHAR', NULLIF({x}::TEXT, '')::DOUBLE, {x}::DOUBLE), 'NaN')",
    text="{x}::TEXT",
    exact='{x} COLLATE "binary"',  # A column may be declared case-blind.
    is_boolean="typeof({x}) = 'BOOLEAN'",
    is_number="regexp_matches(typeof({x}), '^(U?[A-Z]*INT|DOUBLE|FLOAT|DECIMAL)')",
    guesses_booleans=True,
    boolean="IF(typeof({x}) = 'VARCHAR', NULLIF({text}, '')::BOOLEAN, {x}::BOOLEAN)",
    # A plain cast would put a time that has a zone on the session's clock, and models are in UTC.
    utc="make_timestamp(epoch_us({x}::TIMESTAMPTZ))",
    timestamp=f"""CASE
  WHEN typeof({{x}}) NOT IN ('VARCHAR', 'TIMESTAMP WITH TIME ZONE') THEN {{x}}::TIMESTAMP
  WHEN typeof({{x}}) <> 'VARCHAR' OR regexp_matches({{text}}, {_ZONE}) THEN {{utc}}
  ELSE NULLIF({{text}}, '')::TIMESTAMP
END""",
    days="({x} - DATE '1970-01-01')",
    microseconds="epoch_us({x})",
    failure="error({message})",
)

_SQLITE_OTHERWISE = "  WHEN lower(trim({x})) NOT IN {missing_words} THEN {failure}\nEND"
_SQLITE_IS_DATE = "{x} GLOB '[0-9][0-9][0-9][0-9]-*' AND date({x}) IS NOT NULL"

SQLITE = ColumnReading(
    double="CAST({x} AS REAL)",
    not_nan="{x}",
    # The cast alone would make 0 of any text that is no number.
    number="CASE\n  WHEN +{x} < '' OR CAST({x} AS NUMERIC) = {x} THEN CAST({x} AS REAL)\n"
    + _SQLITE_OTHERWISE,
    compared_number="CASE\n  WHEN +{x} < '' THEN {x}\n"
    "  WHEN CAST({x} AS NUMERIC) = {x} THEN CAST({x} AS REAL)\n" + _SQLITE_OTHERWISE,
    text="CAST({x} AS TEXT)",
    exact="{x} COLLATE BINARY",
    is_number="typeof({x}) IN ('integer', 'real')",
    boolean_texts=None,
    keeps_types=False,
    boolean=f"CASE\n  WHEN lower({{x}}) IN {_TRUE} THEN 1\n  WHEN lower({{x}}) IN {_FALSE} THEN 0\n"
    + _SQLITE_OTHERWISE,
    # Dates are ISO text. Its own functions stop at milliseconds, so the fraction is set aside.
    date=f"CASE\n  WHEN {_SQLITE_IS_DATE} THEN date({{x}})\n{_SQLITE_OTHERWISE}",
    timestamp=f"CASE\n  WHEN {_SQLITE_IS_DATE}\n"
    "    THEN datetime(substr({x}, 1, 19) || ltrim(substr({x}, 20), '.0123456789'))"
    " || substr(printf('%.6f', substr({x}, 20, 7)), -7)\n" + _SQLITE_OTHERWISE,
    days="(strftime('%s', {x}) / 86400)",
    microseconds="(strftime('%s', substr({x}, 1, 19)) * 1000000 + substr({x}, 21))",
    has_fraction="{x} <> round({x})",
    failure="json_extract('0', {message})",
    note="A column can hold any type, and only a number is < ''. "
    "json_extract serves to stop the query with a message.",
)

POSTGRES = ColumnReading(
    double="{x}::float8",
    not_nan="NULLIF({x}, 'NaN')",  # NaN is greater than every number.
    text="{x}::text",
    exact='{x} COLLATE "C"',
    is_boolean="pg_typeof({x}) = 'boolean'::regtype",
    is_number="pg_typeof({x}) IN ('int2', 'int4', 'int8', 'float4', 'float8', 'numeric')",
    boolean="NULLIF({text}, '')::boolean",
    utc="timezone('UTC', {x}::timestamptz)",
    # A plain cast would drop a zone, and guess the order of 02/05/2024.
    timestamp=f"""CASE
  WHEN pg_typeof({{x}}) IN ('date', 'timestamp') THEN {{x}}::timestamp
  WHEN pg_typeof({{x}}) = 'timestamptz'::regtype THEN {{utc}}
  WHEN {{text}} ~ '^{_ISO_DATE}' THEN CASE WHEN {{text}} ~ {_ZONE} THEN {{utc}} ELSE {{x}}::timestamp END
  WHEN {{text}} <> '' THEN ({{message}} || ': ' || {{text}})::timestamp
END""",
    days="({x} - DATE '1970-01-01')",
    microseconds="(EXTRACT(EPOCH FROM {x}) * 1000000)::float8",
    # With the value in it, the cast cannot fail while the query is being planned.
    failure="({message} || ': ' || {x})::float8",
)

_MYSQL_OTHERWISE = "  WHEN LENGTH({x}) > 0 THEN {failure}\nEND"
_MYSQL_TIME = f"'^{_ISO_DATE}([T ][0-9:.]+)?"

MYSQL = ColumnReading(
    double="{x} + 0e0",
    not_nan="{x}",
    # The sum alone would make a number of any text. Every type but text has the character set `binary`.
    number="CASE\n  WHEN CHARSET({x}) = 'binary'"
    " OR {text} REGEXP '^ *[-+]?([0-9]+[.]?|[0-9]*[.][0-9]+)([eE][-+]?[0-9]+)? *$' THEN {x} + 0e0\n"
    + _MYSQL_OTHERWISE,
    text="CONVERT({x} USING utf8mb4)",  # A latin1 column has other bytes.
    not_empty="IF(LENGTH({x}) > 0, {x}, NULL)",  # To most collations, spaces equal the empty string.
    is_number="COERCIBILITY({x}) >= 5",
    boolean_texts=None,
    boolean=f"CASE\n  WHEN LOWER({{text}}) IN {_TRUE} THEN 1\n  WHEN LOWER({{text}}) IN {_FALSE} THEN 0\n"
    "  WHEN CHARSET({x}) = 'binary' THEN ({x} <> 0) + 0\n" + _MYSQL_OTHERWISE,
    # A plain cast would drop a zone, guess at other text, and make NULL of what it cannot read.
    timestamp=f"""CAST(COALESCE(CASE
  WHEN {{text}} REGEXP {_MYSQL_TIME}Z?$' THEN CAST(REPLACE({{text}}, 'Z', '') AS DATETIME(6))
  WHEN {{text}} REGEXP {_MYSQL_TIME}[-+][0-9]{{2}}:[0-9]{{2}}$'
    THEN CAST(LEFT({{text}}, LENGTH({{text}}) - 6) AS DATETIME(6)) - INTERVAL RIGHT({{text}}, 6) HOUR_MINUTE
END, IF(LENGTH({{x}}) > 0, {{failure}}, NULL)) AS DATETIME(6))""",
    days="DATEDIFF({x}, DATE '1970-01-01')",
    microseconds="TIMESTAMPDIFF(MICROSECOND, TIMESTAMP '1970-01-01 00:00:00', {x})",
    failure="EXP(999 * LENGTH(CONCAT({message}, LENGTH({x}))))",
    note="EXP serves to stop the query: it overflows, and the error quotes the message in it.",
)

_CLICKHOUSE_TIME = "parseDateTime64BestEffortOrNull({text}, 6, 'UTC')"

CLICKHOUSE = ColumnReading(
    double="toFloat64({x})",
    not_nan="if(isNaN({x}), NULL, {x})",  # NaN fails both <= and >.
    # It makes NULL of Nullable text that it cannot convert.
    number="""CASE
  WHEN throwIf(toTypeName({x}) LIKE '%String%' AND ifNull({text}, '') != ''
    AND toFloat64OrNull({text}) IS NULL, {message}) THEN NULL
  WHEN NOT isNaN(toFloat64(toNullable({x}))) THEN toFloat64(toNullable({x}))
END""",
    text="toString({x})",
    is_boolean="toTypeName({x}) LIKE '%Bool%'",
    is_number="match(toTypeName({x}), 'Int|Float|Decimal')",
    boolean=f"""CASE
  WHEN lower({{text}}) IN {_TRUE} THEN TRUE
  WHEN lower({{text}}) IN {_FALSE} THEN FALSE
  WHEN throwIf(lower(ifNull({{text}}, '')) NOT IN ('', {_TRUE[1:-1]}, {_FALSE[1:]}, {{message}}) THEN NULL
END""",
    # By way of text, so that a time is the one on the column's own clock.
    timestamp=f"""CASE
  WHEN throwIf(ifNull({{text}} != '' AND (NOT match({{text}}, '^{_ISO_DATE}')
    OR {_CLICKHOUSE_TIME} IS NULL), 0), {{message}}) THEN NULL
  ELSE {_CLICKHOUSE_TIME}
END""",
    date="toDate32({timestamp})",
    days="toInt32({x})",
    microseconds="toUnixTimestamp64Micro({x})",
    refusing="if(throwIf(ifNull({test}, 0), {message}), NULL, {x})",
)

SPARK = ColumnReading(
    double="double({x})",
    not_nan="nanvl({x}, NULL)",  # NaN is greater than every number.
    number="nanvl(double(IF(typeof({x}) LIKE 'string%' AND {text} = '', NULL, {x})), NULL)",
    text="string({x})",
    exact="string(binary({x}))",  # This drops a column's collation, and unlike COLLATE it needs no Spark 4.
    is_boolean="typeof({x}) = 'boolean'",
    is_number="typeof({x}) RLIKE '^([a-z]*int|double|float|decimal)'",
    boolean="boolean(NULLIF({text}, ''))",
    timestamp=f"""CASE
  WHEN typeof({{x}}) NOT LIKE 'string%' THEN CAST({{x}} AS TIMESTAMP_NTZ)
  WHEN {{text}} RLIKE {_ZONE}
    THEN timestampadd(MICROSECOND, unix_micros(timestamp({{text}})), TIMESTAMP_NTZ '1970-01-01')
  ELSE CAST(NULLIF({{text}}, '') AS TIMESTAMP_NTZ)
END""",
    days="unix_date({x})",
    microseconds="timestampdiff(MICROSECOND, TIMESTAMP_NTZ '1970-01-01 00:00:00', {x})",
    failure="raise_error({message})",
)

SQLSERVER = ColumnReading(
    double="CAST({x} AS DOUBLE PRECISION)",
    not_nan="{x}",
    # A cast makes 0, false or 1900-01-01 of an empty string.
    number="CASE WHEN LEN({x}) > 0 THEN CAST({x} AS DOUBLE PRECISION) END",
    boolean="CASE WHEN LEN({x}) > 0 THEN CAST({x} AS BIT) END",
    timestamp="CASE WHEN LEN({x}) > 0 THEN CAST({x} AS DATETIME2) END",
    # ISNULL gives its second argument the type of its first, and so pads it only for a CHAR(n).
    text="CASE WHEN CONCAT(ISNULL(NULLIF({x}, {x}), '0'), '|') = '0|' THEN CAST({x} AS NVARCHAR(MAX))"
    " ELSE RTRIM(CAST({x} AS NVARCHAR(MAX))) END",
    # = ignores trailing spaces under every collation, so none is left trailing.
    exact="({x} + N'|') COLLATE Latin1_General_BIN2",
    text_end="|",
    boolean_texts=("0", "1"),
    days="DATEDIFF(DAY, CAST('1970-01-01' AS DATE), {x})",
    microseconds="DATEDIFF_BIG(MICROSECOND, CAST('1970-01-01' AS DATETIME2), {x})",
    failure="CAST(CONCAT({message}, ': ', {x}) AS INT)",
    note="Text loses the padding of a CHAR(n), which ISNULL finds out, "
    "and ends in | so that other trailing spaces count.",
)

BIGQUERY = ColumnReading(
    double="CAST({x} AS FLOAT64)",
    not_nan="IF(IS_NAN({x}), NULL, {x})",
    number="CASE WHEN {text} = '' THEN NULL "
    "WHEN NOT IS_NAN(CAST({x} AS FLOAT64)) THEN CAST({x} AS FLOAT64) END",
    text="CAST({x} AS STRING)",
    exact="COLLATE({x}, '')",  # The empty collation takes away a column's own.
    is_boolean="TYPEOF({x}) = 'BOOL'",
    is_number="TYPEOF({x}) IN ('INT64', 'FLOAT64', 'NUMERIC', 'BIGNUMERIC')",
    boolean=f"CASE\n  WHEN LOWER({{text}}) IN {_TRUE} THEN TRUE\n"
    f"  WHEN LOWER({{text}}) IN {_FALSE} THEN FALSE\n"
    "  WHEN {text} <> '' THEN {failure}\nEND",
    utc="DATETIME(CAST({x} AS TIMESTAMP), 'UTC')",
    timestamp=f"CASE\n  WHEN REGEXP_CONTAINS({{text}}, {_ZONE}) THEN {{utc}}\n"
    "  ELSE CAST(NULLIF({text}, '') AS DATETIME)\nEND",
    days="UNIX_DATE({x})",
    microseconds="DATETIME_DIFF({x}, DATETIME '1970-01-01 00:00:00', MICROSECOND)",
    failure="ERROR({message})",
)

SNOWFLAKE = ColumnReading(
    double="CAST({x} AS DOUBLE)",
    not_nan="NULLIF({x}, 'NaN'::DOUBLE)",  # NaN equals itself, and is greatest.
    exact="COLLATE({x}, 'utf8')",
    is_boolean="IS_BOOLEAN(TO_VARIANT({x}))",
    is_number="IS_DOUBLE(TO_VARIANT({x}))",  # Integers and decimals pass too.
    timestamp="CAST({x} AS TIMESTAMP_NTZ)",
    days="DATEDIFF(DAY, DATE '1970-01-01', {x})",
    microseconds="DATEDIFF(MICROSECOND, CAST('1970-01-01' AS TIMESTAMP_NTZ), {x})",
    failure="CAST({message} || ': ' || {x} AS DOUBLE)",
)

ORACLE = ColumnReading(
    double="CAST({x} AS BINARY_DOUBLE)",
    not_nan="CASE WHEN {x} IS NOT NAN THEN {x} END",  # NaN is greater than every number.
    text="({x} || '')",  # Concatenation gives a VARCHAR2, which is not compared with padding as a CHAR is.
    exact="{x} COLLATE BINARY",
    not_empty="{x}",  # The empty string is NULL.
    boolean_texts=None,
    boolean="CAST({x} AS NUMBER)",
    date="TRUNC(CAST({x} AS DATE))",
    timestamp="CAST({x} AS TIMESTAMP)",
    days="({x} - DATE '1970-01-01')",
    microseconds="((TRUNC({x}) - DATE '1970-01-01') * 86400000000 + TO_NUMBER(TO_CHAR({x}, 'SSSSSFF6')))",
    failure="CAST({message} || ': ' || {x} AS BINARY_DOUBLE)",
)

TRINO = ColumnReading(
    double="CAST({x} AS DOUBLE)",
    not_nan="IF(is_nan({x}), NULL, {x})",
    is_boolean="typeof({x}) = 'boolean'",
    is_number="regexp_like(typeof({x}), '^([a-z]*int|integer|double|real|decimal)')",
    timestamp="CAST({x} AS TIMESTAMP(6))",
    days="date_diff('day', DATE '1970-01-01', {x})",
    # date_diff stops at milliseconds.
    microseconds="(date_diff('second', TIMESTAMP '1970-01-01 00:00:00', date_trunc('second', {x}))"
    " * 1000000 + CAST(substr(rpad(CAST({x} AS VARCHAR), 26, '0'), 21) AS BIGINT))",
    failure="CAST({message} || ': ' || CAST({x} AS VARCHAR) AS DOUBLE)",
)
