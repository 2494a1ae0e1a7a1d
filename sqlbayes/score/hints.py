"""How the columns of a file, which has no types of its own, are read for a model."""

from sqlbayes.io.files.table import Hints
from sqlbayes.model.features import Feature, Reads
from sqlbayes.model.options import Options
from sqlbayes.model.spec import Spec
from sqlbayes.score import families


def for_fitting(target: str, options: Options) -> Hints:
    typed = (Feature(column, families.column_type(name)) for column, name in (options.types or {}).items())
    features = [feature for feature in typed if not feature.type.transforms]
    return Hints(
        numbers=[*(f.column for f in features if f.is_number), *options.edges, *filter(None, [options.weight])],
        texts=[f.column for f in features if f.is_text],
        codes=[target, *filter(None, [options.by]), *(f.column for f in features if f.type.reads is Reads.LEVELS)],
    )


def for_model(spec: Spec) -> Hints:
    """A file is read by the model's types, not guessed afresh."""
    features = [feature for feature in spec.inputs if feature.transform is None]
    label = [spec.target] if spec.label_origin == "text" else []
    return Hints(
        numbers=[f.column for f in features if f.is_number],
        texts=[*(f.column for f in features if f.is_text or f.origin == "text"), *label],
    )
