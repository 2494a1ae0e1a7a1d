"""The blend at a SQL prompt: against known truths, and against what counts must do."""

import math

import pytest
from pytest import approx

import sqlbayes

# The true log odds of y are 2 · (plan = 'b') + x − 1, and 1.5 more where `size` is missing. The rest is noise.
ROWS = """
CREATE TABLE t AS
SELECT * EXCLUDE (u), 1 / (1 + exp(1 - 2 * (plan = 'b')::INT - x - 1.5 * (size IS NULL)::INT)) AS truth,
    u[5] < truth AS y
FROM (
    SELECT id, u, if(u[1] < 0.4, 'b', 'a') AS plan, 4 * u[2] - 2 AS x, if(u[3] < 0.2, NULL, u[3]) AS size,
        'c' || floor(u[4] * 300) AS noise, ['north', 'south'][id % 2 + 1] AS region
    FROM (SELECT id, list_transform(range(5), lambda j: md5_number_upper(id || ' ' || j) / 2 ** 64) AS u
        FROM range(4000) AS r(id)))
"""


@pytest.fixture(autouse=True)
def rows(sql):
    sql(ROWS)


def fit(sql, source="t", options="", name="m"):
    sql.fit(f"$${source}$$, 'y', kind := 'blend', exclude := ['truth', 'id'] {options}", name)


def chances(sql, model="m", source="t"):
    return sql.frame(f"SELECT probability FROM bayes_predict('{model}', $${source}$$) ORDER BY id").probability.values


def error(sql, source="t"):
    return sql(f"SELECT avg(abs(probability - truth)) FROM bayes_predict('m', $${source}$$)")[0][0]


def test_it_is_the_default(macro_script, sql):
    sql(macro_script)
    assert sql("SELECT text FROM bayes_fit('shirts', 'y') WHERE statistic = 'kind'") == [("blend",)]


@pytest.mark.slow
def test_it_finds_the_truth_and_its_evidence_adds_up(sql):
    fit(sql)
    assert error(sql) < 0.035
    lines = sql.frame("FROM bayes_explain('m', 'FROM t LIMIT 50')")
    assert "(numbers together)" in set(lines.term)
    odds = sql.frame("FROM bayes_predict('m', 'FROM t LIMIT 50')").log_odds
    assert list(lines.groupby("row").evidence.sum()) == approx(list(odds))


@pytest.mark.slow
def test_copies_and_a_wild_value_spoil_nothing(sql):
    source = "SELECT * REPLACE (if(id = 7, 1e12, x) AS x), plan AS p2, plan AS p3, x AS x2, -x AS x3 FROM t"
    fit(sql, source)
    assert error(sql, source) < 0.035


def test_noise_gives_the_priors(sql):
    fit(sql, options=", features := ['noise', 'region']")
    assert abs(chances(sql) - sql("SELECT avg(y::INT) FROM t")[0][0]).mean() < 0.015


@pytest.mark.slow
def test_so_does_noise_in_many_columns_of_few_rows(sql):
    columns = ", ".join(f"md5_number_upper(id || ' x{j}') / 2 ** 64 AS x{j}" for j in range(100))
    sql(f"CREATE TABLE wide AS SELECT id, truth, y, {columns} FROM t WHERE id < 1000")
    fit(sql, "FROM wide WHERE id < 300")
    assert sql("SELECT log_loss FROM bayes_evaluate('m', 'FROM wide WHERE id >= 300')")[0][0] < 1.02 * math.log(2)


@pytest.mark.slow
def test_given_priors_move_only_the_intercept(sql):
    fit(sql, options=", priors := {'true': 0.1, 'false': 0.9}")
    fit(sql, name="plain")
    shifted = sql.frame("FROM bayes_predict('plain', 't', priors := {'true': 0.1, 'false': 0.9})").probability
    assert chances(sql) == approx(shifted.values, abs=1e-6)


@pytest.mark.slow
def test_frequencies_mean_what_they_say_in_any_order(sql):
    sql("CREATE TABLE few AS SELECT id, truth, plan, round(x) AS x, y FROM t")
    fit(sql, "FROM few ORDER BY y, x", name="expanded")
    fit(sql, "SELECT 0 AS id, 0 AS truth, plan, x, y, count(*) AS n FROM few GROUP BY ALL", ", weight := 'n'")
    assert chances(sql, "m", "few") == approx(chances(sql, "expanded", "few"), abs=1e-6)


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["blend", "scorecard"])
def test_survey_weights_are_trusted_by_their_effective_number(sql, kind):
    """Equal weights tell as much as no weights."""
    sql("CREATE TABLE few AS SELECT id, plan, x, noise, y, 50 AS w FROM t LIMIT 600")
    sql.fit(f"'few', 'y', kind := '{kind}', exclude := ['id', 'w']", "plain")
    sql.fit(f"'few', 'y', kind := '{kind}', exclude := 'id', weight := 'w'")
    assert sql("SELECT value FROM m WHERE statistic = 'row_weight'") == [(approx(50),)]
    assert abs(chances(sql) - chances(sql, "plain")).mean() < 0.02
    sql.fit(f"'few', 'y', kind := '{kind}', exclude := 'id', weight := 'w', frequencies := true")
    assert not sql("FROM m WHERE statistic = 'row_weight'")


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", """, "by" := 'region', types := {size: 'gaussian'}"""])
def test_counts_still_add_up(sql, options):
    fit(sql, "FROM t WHERE id < 3000", options)
    sql("CREATE TABLE more AS FROM bayes_update('m', 'FROM t WHERE id >= 3000')")
    sql("CREATE TABLE back AS FROM bayes_forget('more', 'FROM t WHERE id >= 3000')")
    assert chances(sql, "more") != approx(chances(sql), abs=1e-4)
    assert chances(sql, "back") == approx(chances(sql), abs=1e-8)


@pytest.mark.slow
def test_what_cannot_add_up_is_refused(sql):
    fit(sql, "FROM t LIMIT 200")
    assert "only 200 rows" in sql.refusal("bayes_update('m', 't')")
    assert "bayes_update" in sql.refusal("bayes_merge('m', 'm')")


@pytest.mark.slow
def test_times_sets_and_short_texts_are_inferred_and_periods_left_out(sql):
    fit(
        sql,
        """SELECT id, truth, y, DATE '2024-01-01' + id::INT AS day, (day + to_hours(id % 24))::VARCHAR AS sent,
            DATE '2024-01-01' + 30 * (id % 9)::INT AS as_of, [plan] AS tags, to_json([plan])::VARCHAR AS listed,
            'about ' || noise AS title FROM t""",
    )
    found = dict(sql("SELECT feature, text FROM m WHERE statistic IN ('type', 'left_out') AND text <> 'excluded'"))
    parts = ["day.weekday", "day.month", "sent.hour", "sent.weekday", "sent.month"]
    assert found == {"as_of": "periods", "tags": "set", "listed": "set", "title": "text"} | dict.fromkeys(parts, "time")


@pytest.mark.slow
@pytest.mark.parametrize("options", ["", """, "by" := 'region', folds := 3"""])
def test_cross_validation_nears_the_true_loss(sql, options):
    ((best,),) = sql("SELECT -avg(ln(if(y, truth, 1 - truth))) FROM t")
    found = sql(f"SELECT log_loss FROM bayes_cross_validate('t', 'y', kind := 'blend', exclude := 'truth' {options})")
    assert best - 0.003 < found[0][0] < best + 0.015


@pytest.mark.slow
def test_a_fold_is_scored_by_a_blend_that_never_saw_its_labels(sql):
    """The second period's labels are reversed, and the model of the first must not learn that."""
    sql("CREATE TABLE periods AS SELECT id // 2000 AS period, plan, y = (period = 0) AS y FROM t")
    sql.fit("'FROM periods WHERE period = 0', 'y', kind := 'blend', exclude := 'period'")
    ((expected,),) = sql("SELECT log_loss FROM bayes_evaluate('m', 'FROM periods WHERE period = 1')")
    judged = "bayes_cross_validate('periods', 'y', kind := 'blend', folds := 'period', forward := true)"
    assert sql(f"SELECT log_loss FROM {judged}") == [(approx(expected, abs=1e-3),)]
    assert expected > math.log(2)


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sqlbayes.DataWarning")
@pytest.mark.parametrize("options", [{}, {"by": "region", "types": {"size": "gaussian"}, "shrinkage": 0.3}])
@pytest.mark.parametrize("door", ["python", "macros"])
def test_either_door_scores_and_updates_the_others_blend(sql, door, options):
    sql("""CREATE TABLE wide AS SELECT * EXCLUDE (truth) REPLACE (y::INT + (id % 5 = 0)::INT AS y), x * x + id % 3 AS z,
        'on ' || plan || ' at ' || noise AS body, DATE '2024-01-01' + id::INT AS day, [plan, region] AS tags FROM t""")
    db, early, late = sqlbayes.connect(sql.connection), "FROM wide WHERE id < 1500", "FROM wide WHERE id >= 3500"
    if door == "python":
        db.fit(early, "y", kind="blend", name="blend", **options)
    else:
        named = "".join(f', "{name}" := {value!r}' for name, value in options.items())
        sql.fit(f"'{early}', 'y', kind := 'blend' {named}", "blend")

    def assert_same_odds(name, model):
        found = sql.frame(f"FROM bayes_predict('{name}', '{late}') ORDER BY id").log_odds
        assert list(found) == approx(list(model.predict(late).df().sort_values("id").log_odds), abs=1e-8)

    assert_same_odds("blend", db.model("blend"))
    sql(f"CREATE TABLE updated AS FROM bayes_update('blend', '{late}')")
    assert_same_odds("updated", db.model("blend").update(late))
