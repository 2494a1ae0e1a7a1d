"""What `by` refuses, and what it warns of."""

from sqlbayes.errors import Error, counted, listed, quoted, warn
from sqlbayes.model.features import Feature
from sqlbayes.model.options import Options
from sqlbayes.model.spec import MAX_SEGMENTS, Fitted
from sqlbayes.score import families
from sqlbayes.score.families.categorical import lookalikes


def check_options(options: Options) -> None:
    if options.by is None:
        return
    if not families.kind(options.kind).adds_up:
        raise Error(
            f"by cannot be used with a {options.kind} model, which is fitted in rounds and not from counts. "
            f"Use the blend, naive_bayes, lda or qda, or leave by out, so that {quoted(options.by)} is a feature."
        )
    if options.calibrate and options.kind != "blend":
        raise Error("by cannot be used with calibrate, as each segment would need a calibration. Leave one out.")


def too_many_segments(by: Feature) -> Error:
    return Error(
        f"The column {quoted(by.column)} has more than {MAX_SEGMENTS:,} values, the most segments that by takes. "
        "Group its values in a query, or choose another column."
    )


def too_large_for_segments(by: Feature) -> Error:
    return Error(
        f"A model for each value of {quoted(by.column)} would be too large, with these classes and columns. "
        "Give by a column of fewer segments, or use fewer columns."
    )


def warn_of_segments(fitted: Fitted) -> None:
    by, seen, large = fitted.spec.by, fitted.counts.segments, fitted.parameters.segments
    if not by:
        return
    if seen.empty:
        warn(f"The column {quoted(by.column)} has no values, so by gives no segments. Choose another column.")
    if len(small := seen.difference(large)):
        needs = ", each with more rows than columns" if fitted.spec.kind.name == "qda" else ""
        warn(
            f"The model of all rows scores {counted(len(small), 'segment')} of {quoted(by.column)} too small to fit: "
            f"{listed(small, 5)}. A segment needs rows of two classes{needs}."
        )
    if by.origin == "text" and (alike := lookalikes(seen)):
        warn(
            f"The column {quoted(by.column)} has segments that differ only by case or spaces, and are fitted "
            f"apart: {listed(alike, 4)}. If they are one segment, clean the column."
        )
