-- `differences`: what keeps the counts of `model` and `other` from adding up, the plainest first.
{% set SPEC_STATISTICS = "['target', 'kind', 'option', 'given_prior', 'given_word', 'type', 'storage', 'edge']" %}
-- The order of the features does not matter, nor the width of the label's type.
unshared_rows AS (
    SELECT side, statistic, feature, level, class, CASE WHEN statistic <> 'type' THEN value END AS number,
        CASE WHEN statistic = 'target' THEN {{ storage_of('text') }} ELSE text END AS content
    FROM (SELECT *, 1 AS side FROM model_rows UNION ALL SELECT *, 2 FROM other_rows)
    WHERE statistic IN {{ SPEC_STATISTICS }}
        AND NOT (statistic = 'option' AND level IN ('decay', 'word_rule', 'entity'))
    QUALIFY count(*) OVER (PARTITION BY statistic, feature, level, class, number, content) = 1
),
differences AS (
    SELECT list_position({{ SPEC_STATISTICS }}, statistic) AS priority,
        CASE statistic
            WHEN 'target' THEN 'their target (' || string_agg('"' || feature || '" of ' || content, ', '
                ORDER BY side ASC) || ')'
            WHEN 'kind' THEN 'the option kind'
            WHEN 'option' THEN 'the option ' || min(level)
            WHEN 'given_prior' THEN 'the option priors'
            WHEN 'given_word' THEN 'the option vocabulary'
            WHEN 'edge' THEN 'the bin edges of "' || min(feature) || '"'
            ELSE CASE WHEN count(*) = 1 THEN 'their features ("' || min(feature) || '")'
                ELSE 'the type of "' || min(feature) || '"' END
        END AS difference
    FROM unshared_rows
    GROUP BY statistic, CASE WHEN statistic <> 'target' THEN feature END
),
