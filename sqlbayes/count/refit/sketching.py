"""The steps of a training query that take the histograms for `drift`, from a sample of a large table."""

from sqlbayes.count.queries import WEIGHT
from sqlbayes.count.refit.cells import PLACE, Cells, places
from sqlbayes.count.refit.reading import Inputs
from sqlbayes.model import histograms
from sqlbayes.model.features import Reads
from sqlbayes.model.spec import Spec
from sqlbayes.query import syntax as s
from sqlbayes.query.steps import Steps

_SAMPLE = 10_000


def sketch(plan: Steps, spec: Spec, inputs: Inputs, cells: Cells) -> list[str]:
    """Add the steps of the histograms, and return the name of the last, if there are any."""
    rows = inputs.rows
    features = [feature for feature in spec.features if feature.type.reads is Reads.NUMBERS]
    if not features:
        return []
    # Unless the draw reads the row, a planner may make it once, on the side of `census_check`.
    draw = s.case((rows.has_label, plan.dialect.call("random")))
    is_drawn = s.compare(s.multiply(draw, s.column("used_rows")), "<", s.integer(_SAMPLE))
    names = [f"value_{cells.number(feature)}" for feature in features]
    sample = s.select(
        s.named(s.cast(rows.weight or s.integer(1), "DOUBLE"), "weight"),
        *map(s.named, (rows.reader.known_number(inputs.columns[f]) for f in features), names),
        source=rows.source.named(),
        joins=[s.join(plan.table("census_check"))],
        where=s.every(is_drawn, rows.condition),
    )
    plan.add("sampled_rows", sample, f"all the rows, or about {_SAMPLE:,} drawn at random")
    query = s.select(
        s.named(s.pick(PLACE, (s.integer(cells.number(f)) for f in features)), "feature"),
        s.named(s.pick(PLACE, map(s.column, names)), "value"),
        WEIGHT,
        source=plan.table("sampled_rows"),
        joins=places(len(features)),
    )
    plan.add("sampled_cells", query, "a line for each of their numbers")
    plan.include("export/histograms", bins=histograms.BINS)
    level = plan.dialect.call("fraction_text", s.column("low"))
    bins = s.select(s.column("feature"), s.named(level, "level"), s.column("n"), source=plan.table("histograms"))
    key = [s.column("feature"), s.column("level")]
    query = s.select(
        s.named(s.text("histogram"), "statistic"),
        *key,
        s.named(s.total(s.column("n")), "value"),
        source=s.subquery(bins, "bins"),
        group=key,
    )
    plan.add("histogram_counts", query, "each bin under the text of its least value")
    return ["histogram_counts"]
