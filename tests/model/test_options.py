"""The options of a fit are checked."""

import pytest

import sqlbayes


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"smothing": 1}, "smoothing"),
        ({"kind": "ldaa"}, "lda"),
        ({"types": {"sky": "categorcal"}}, "categorical"),
        ({"features": ["skies"]}, "sky"),
        ({"features": ["y"]}, "target"),
        ({"smoothing": -1}, "at least 0"),
        ({"priors": {"walk": 0.5, "stay": 0.4}}, "sum to 1"),
        ({"priors": {"walk": 1}}, "stay"),
        ({"positive": "wlak"}, "walk"),
        ({"types": {"sky": "gaussian"}}, "not a number"),
        ({"types": {"sky": "bernoulli"}}, "neither"),
        ({"bins": {"sky": [2, 1]}}, "greater"),
        ({"weight": "sky"}, "sky"),
    ],
)
def test_a_bad_option_is_named(db, weather, options, named):
    with pytest.raises(sqlbayes.Error, match=named):
        db.fit(weather, "y", **options)
