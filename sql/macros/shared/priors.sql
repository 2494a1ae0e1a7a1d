-- Reading the argument `priors`, which is 'uniform' or a probability by class.

{% macro spelled_priors() -%}
spelled_priors AS MATERIALIZED (
    SELECT {{ exact('key') }} AS spelled, TRY_CAST(value AS DOUBLE) AS prior
    FROM json_each((SELECT to_json(priors) FROM arguments)) WHERE key IS NOT NULL
)
{%- endmacro %}

-- Beside the arguments: learned, uniform or given, or NULL for an argument that is none of them.
{% macro prior_rule() -%}
CASE WHEN json_type(to_json(priors)) = 'OBJECT' THEN 'given' WHEN priors IS NULL THEN 'learned'
            WHEN {{ exact('priors') }} IN ('learned', 'uniform') THEN priors::VARCHAR END
{%- endmacro %}

{% macro unreadable_priors() -%}
SELECT 'priors must be ''uniform'' or a probability by class, as in {yes: 0.1, no: 0.9}.'
    FROM arguments WHERE {{ prior_rule() }} IS NULL
    UNION ALL
    SELECT 'priors must be probabilities that sum to 1.' FROM spelled_priors
    HAVING count(prior) < count(*) OR min(prior) < 0 OR abs(sum(prior) - 1) > 1e-6
{%- endmacro %}
