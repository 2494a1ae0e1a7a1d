"""Naive Bayes, against paper arithmetic and scikit-learn."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy.stats import norm
from textbook import row

import sqlbayes


def test_laplace_smoothing(db, weather):
    model = db.fit(weather, "y")
    skies = ["'sun'", "'rain'", "'fog'", "NULL"]
    assert [row(model, f"{sky} AS sky").p_walk for sky in skies] == approx([32 / 39, 16 / 37, 4 / 11, 4 / 7])
    with pytest.warns(sqlbayes.DataWarning, match="'sky'.*'snow'"):
        assert row(model, "'snow' AS sky").p_walk == approx(4 / 7)


@pytest.mark.parametrize(("priors", "expected"), [("uniform", 24 / 31), ({"walk": 0.2, "stay": 0.8}, 6 / 13)])
def test_priors(db, weather, priors, expected):
    assert row(db.fit(weather, "y", priors=priors), "'sun' AS sky").p_walk == approx(expected)


def test_without_smoothing_a_level_rules_a_class_out(db, weather):
    found = row(db.fit(weather, "y", smoothing=0), "'sun' AS sky")
    assert (found.p_walk, found.log_odds) == (1, math.inf)


def test_without_smoothing_an_absent_word_rules_a_class_out(db, make):
    make("t(y, s)", "('a','hi x'), ('a','hi'), ('b','hi x'), ('b','x'), ('b','z'), ('b','z')")
    model = db.fit("t", "y", types={"s": "word_presence"}, smoothing=0)
    assert row(model, "'x' AS s").p_a == 0
    a, b = 1 / 3 * 1 / 2, 2 / 3 * 1 / 4 * 1 / 2 * 1 / 2
    assert row(model, "'hi x' AS s").p_a == approx(a / (a + b))


def test_a_variance_of_zero_is_replaced(db, make):
    model = db.fit(make("t(y, x)", "('a',0.1::DOUBLE), ('a',0.1), ('a',0.1), ('b',1), ('b',3)"), "y")
    a = 3 * norm.pdf(0.5, 0.1, np.sqrt(np.var([0.1, 0.1, 0.1, 1, 3]) / 4))
    assert row(model, "0.5 AS x").p_a == approx(a / (a + 2 * norm.pdf(0.5, 2, 1)))


def test_a_narrow_class_far_from_the_others_keeps_its_variance(db, make):
    model = db.fit(make("t(y, x)", "('a',0::DOUBLE), ('a',1), ('b',1e12), ('b',1e12 + 0.25)"), "y")
    assert list(model.parameters().query("parameter == 'variance'").value) == approx([0.25, 1 / 64], rel=1e-12)
