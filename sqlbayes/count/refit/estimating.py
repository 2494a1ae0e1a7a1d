"""The steps of a training query that run sql/steps/estimate. Its README says what they give it."""

from collections.abc import Mapping

from sqlbayes.count.refit import checks
from sqlbayes.model.spec import Spec
from sqlbayes.query.steps import Steps
from sqlbayes.score import families

_FILES_BEFORE = {"categorical": ("levels",)}


def estimate(plan: Steps, spec: Spec) -> list[str]:
    """Add the steps after `counts`, and return the names of those that hold parameters."""
    _give(plan, spec)
    plan.include("estimate/priors")
    files = list(dict.fromkeys(name for family in families.counting(spec) for name in family.estimates))
    for name in files:
        for earlier in _FILES_BEFORE.get(name, ()):
            plan.include(f"estimate/{earlier}")
        if name == "gaussian":
            _invert(plan, spec)
        plan.include(f"estimate/{name}", once=["variances"])
    if spec.block:
        checks.check_covariances(plan)
    return [step for name in ("prior", *files) if plan.has(step := f"{name}_parameters")]


def _give(plan: Steps, spec: Spec) -> None:
    options, text, whole, double = spec.options, "VARCHAR", "BIGINT", "DOUBLE"
    plan.values(
        "features",
        {"feature": whole, "name": text, "distribution": text, "block": whole},
        [(i, f.name, f.distribution, 0 if spec.kind.block else i) for i, f in enumerate(spec.features)],
        "the columns, by the numbers that the steps know them by",
    )
    settings = {
        ("kind", text): spec.kind.name,
        ("smoothing", double): float(options.smoothing),
        ("unbiased", whole): int(options.unbiased),
        ("shrinkage", double): float(options.shrinkage),
        ("vocabulary", whole): 0 if options.words else options.vocabulary,
        ("priors", text): options.prior_rule,
    }
    plan.values("options", dict(settings.keys()), [list(settings.values())], "the options of the fit")
    priors = options.priors if isinstance(options.priors, Mapping) else {}
    given = [(name, float(prior)) for name, prior in priors.items()]
    plan.values("given_priors", {"class": text, "prior": double}, given, "the priors, if they were given")
    if spec.distributed("categorical", "text", "word_presence"):
        levels = [
            (spec.features.index(feature), level)
            for family in families.counting(spec)
            for feature in family.features
            for level in family.given_levels(feature)
        ]
        plan.values("given_levels", {"feature": whole, "level": text}, levels, "what exists even if no row has it")


def _invert(plan: Steps, spec: Spec) -> None:
    """Give `pivots` and `inverses`."""
    if not spec.block:
        types = {"segment": "VARCHAR", "owner": "VARCHAR", "feature": "BIGINT", "residual": "DOUBLE"}
        plan.values("pivots", types, [], "naive Bayes has no matrix to invert")
        return
    plan.include("estimate/correlations")
    plan.include("export/unswept")
    plan.alias("matrix", "unswept")
    for feature in spec.block:
        is_last = feature is spec.block[-1]
        plan.include("export/sweep", once=["swept"] if is_last else [], pivot=spec.features.index(feature))
        plan.alias("matrix", "swept")
    plan.include("export/inverses")
