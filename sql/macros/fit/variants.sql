-- The fit macros' parameters, and the conditions on them that choose which steps run. Import these with context.

-- The parameters of bayes_fit and bayes_cross_validate that are the options of `fit`.
{% set FIT_OPTIONS = ["kind := 'blend'", 'features := NULL', 'exclude := NULL', 'types := NULL',
    'smoothing := 1', 'priors := NULL', 'positive := NULL', 'weight := NULL', 'unbiased := false', 'shrinkage := 0',
    'bins := NULL', 'vocabulary := 50000', 'calibrate := false', 'l2 := 1', 'pairs := NULL', 'ngrams := 1',
    '"by" := NULL', 'max_bins := NULL', 'min_bin := NULL', 'monotone := NULL', 'special := NULL',
    'frequencies := NULL', 'entity := NULL'] %}

{% set MAX_COLUMNS = 5000 %}
-- The most columns that a source can have and pass `width_checked`. With a short enough `features`, there is no limit.
{% macro widest_source(has_folds=false) -%}
CASE WHEN list_unique({{ as_list('features') }}) <= {{ MAX_COLUMNS }} THEN 2147483647
    ELSE {{ MAX_COLUMNS }} + coalesce(len({{ as_list('"exclude"') }}), 0)
        + list_count([target::VARCHAR, weight::VARCHAR, "by"::VARCHAR])
        {%- if has_folds %} + (typeof(folds) = 'VARCHAR')::INTEGER{% endif %} END
{%- endmacro %}

{% set IS_BLEND = "kind::VARCHAR = 'blend'" %}
{% set KIND_HAS_BLOCK = "kind::VARCHAR IN ('lda', 'gda', 'qda')" %}
{% set IS_LIMITED = 'max_bins IS NOT NULL OR min_bin IS NOT NULL OR monotone IS NOT NULL OR special IS NOT NULL' %}
{% set HAS_SEGMENTS = '"by" IS NOT NULL' %}
{% set HAS_TIMES = IS_BLEND ~ " OR contains(types::VARCHAR, 'time')" %}
{% set HAS_SETS = IS_BLEND ~ " OR contains(types::VARCHAR, 'set')" %}
{% set LABEL_STEP = 'stored_label' if spec_is_stored is defined else 'label_column' %}
{% set KIND_IS_COUNTED = "kind::VARCHAR NOT IN ('logistic', 'scorecard')" %}

-- Steps that only some models need, which are not planned where the arguments rule those models out.
-- A macro that reads a model's spec from its table sets `spec_is_stored`, and plans them all.
{% macro planned_if(condition) -%}
{{ caller() if spec_is_stored is defined else when(condition, caller=caller) }}
{%- endmacro %}

{% macro planned_unless(condition) -%}
{{ '' if spec_is_stored is defined else unless(condition, caller=caller) }}
{%- endmacro %}
