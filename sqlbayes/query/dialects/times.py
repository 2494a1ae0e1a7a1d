"""Parts of the SQL that writes a time or an interval as DuckDB does in UTC, whatever the session's settings."""

_NEEDLESS = "-?(?<![0-9])0 [a-z]+ |(?<=(?<![0-9])1 [a-z]{{3,5}})s"


def if_type(type_test: str, text: str, text_type: str) -> str:
    """The template of `text` where the value's type passes the test, and of a cast for any other type."""
    return f"CASE WHEN {type_test} THEN {text} ELSE CAST({{0}} AS {text_type}) END"


def short_interval(long_form: str, flags: str = "") -> str:
    """The template that turns `1 years 0 months 2 days 00:00:00` into `1 year 2 days`."""
    return f"REGEXP_REPLACE(REGEXP_REPLACE({long_form}, '{_NEEDLESS}', ''{flags}), ' -?00:00:00$', '')"
