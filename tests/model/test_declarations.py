"""Each list of options that is written by hand must match `Options`. docs/architecture.md says where they are."""

import inspect
import re
from pathlib import Path

import pytest

import sqlbayes
from sqlbayes.model import registry
from sqlbayes.score import families
from sqlbayes.sklearn import BayesClassifier

DOCS = Path(__file__).parents[2] / "docs"
MACROS = DOCS.parent / "sql" / "macros"
DEFAULTS = {option.name: option.default for option in sqlbayes.FIT_OPTIONS}


def first_cells(page, heading):
    """The names in the first column of the table under that heading."""
    table = (DOCS / page).read_text(encoding="utf-8").split(f"| {heading} |")[1].split("\n\n")[0]
    return re.findall(r"^\| `(\w+)` \|", table, re.MULTILINE)


def test_the_estimator_has_each_option_with_its_default():
    assert {name: p.default for name, p in inspect.signature(BayesClassifier).parameters.items()} == DEFAULTS


@pytest.mark.parametrize("macro", ["bayes_fit", "bayes_cross_validate"])
def test_the_macros_take_each_option_or_refuse_it_by_name(db, con, macro):
    db.install()
    ((arguments,),) = con.sql(f"SELECT parameters FROM duckdb_functions() WHERE function_name = '{macro}'").fetchall()
    assert set(DEFAULTS) - set(arguments) == set(), "Add it to sql/macros/fit/variants.sql, and run sql/build.py."


def test_the_macros_read_each_option_and_know_it_in_a_stored_model():
    steps = "".join(path.read_text(encoding="utf-8") for path in MACROS.glob("fit/*.sql") if path.stem != "variants")
    unread = [name for name in DEFAULTS if not re.search(rf"\b{name}\b", steps)]
    assert not unread, "Read it, or refuse it by name, in sql/macros/fit/options.sql."
    known = (MACROS / "shared" / "models.sql").read_text(encoding="utf-8").split("STORED_OPTIONS")[1].split("%}")[0]
    unknown = set(DEFAULTS) - set(re.findall(r"'(\w+)'", known)) - {"kind", "features", "exclude", "types", "calibrate"}
    assert not unknown, "Add it to STORED_OPTIONS in sql/macros/shared/models.sql."


def test_the_manual_lists_each_option_type_and_kind():
    assert first_cells("python.md", "Option of `fit`") == list(DEFAULTS)
    assert sorted(first_cells("models.md", "Type")) == sorted(registry.COLUMN_TYPES)
    assert first_cells("models.md", "Kind") == list(registry.KINDS)


def test_kinds_and_types_name_only_real_options():
    readers = [*map(families.kind, registry.KINDS), *map(families.column_type, registry.COLUMN_TYPES)]
    assert {name for reader in readers for name in reader.options} <= set(DEFAULTS)
