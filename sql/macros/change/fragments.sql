-- Fragments of the macros that change a model.

-- A fault if the model that an argument names has no counts to change.
{% macro not_counted(argument, verb) -%}
SELECT format('Cannot {{ verb }} the {} model "{}": its weights are fitted, and do not add up as counts do. '
        || 'Fit it again on all the rows.', text, {{ argument }})
    FROM {{ argument }}_rows, arguments WHERE statistic = 'kind' AND text NOT IN {{ COUNTED_KINDS }}
{%- endmacro %}

-- The counts of the model that an argument names, with a part per segment: the even parts for `side` 0, and the odd
-- for 1. Its features take the numbers that `model` gives them, and an older model's words today's form.
{% macro stored_counts(argument, side) -%}
SELECT 2 * coalesce(segment, 0) + {{ side }} AS part, statistic, one.feature_id AS feature,
        CASE WHEN one.fitted_type IN ('text', 'word_presence') THEN {{ one_case('level') }} ELSE level END AS level,
        two.feature_id AS feature2, class, value
    FROM {{ argument }}_rows AS stored
    LEFT JOIN stored_features AS one ON one.feature = stored.feature
    LEFT JOIN stored_features AS two ON two.feature = stored.feature2
    LEFT JOIN segment_numbers ON segment_name = level2
    WHERE statistic IN ('count', 'unlabelled', 'incomplete', 'sum', 'mean', 'scatter', 'rounding', 'rows_with',
        'occurrences', 'bin_count', 'block_sum', 'block_product')
{%- endmacro %}

{% macro stored_histograms(argument, part) -%}
SELECT {{ part }} AS part, feature_id AS feature, level::DOUBLE AS low, value AS n
    FROM {{ argument }}_rows JOIN stored_features USING (feature) WHERE statistic = 'histogram'
{%- endmacro %}

-- A source may hold as a number or a boolean what the model holds as text. From rows of feature_id, level and
-- storage, this gives the model's `spelling` of each such `match_key`: `Yes` for true.
{% macro spellings(levels) -%}
SELECT feature_id, match_key, level AS spelling
    FROM (SELECT *, {{ match_key('level', "'text'", 'storage') }} AS match_key FROM {{ levels }})
    WHERE storage <> 'text' AND match_key IS NOT NULL QUALIFY {{ is_unambiguous('level', 'feature_id') }}
{%- endmacro %}
