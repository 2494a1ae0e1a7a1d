-- Expressions over a row and the lists of `scorer`. Import them with context.

-- A list that has `size` entries per segment and class: those of the row's segment and the class k.
{% macro own_part(list, k, size) -%}
{% set before = '(segment * class_count + ' ~ k ~ ' - 1) * ' ~ size -%}
{{ list }}[{{ before }} + 1:{{ before }} + {{ size }}]
{%- endmacro %}

-- The hash bucket of a key in one table of one segment. Two tables never put the same key in the same bucket, so an
-- entry need not record its table.
{% macro bucket_of(key, segment, table_number) -%}
(xor(hash({{ key }}), ({{ segment }} * table_count + {{ table_number }})::UBIGINT) & bucket_mask)::BIGINT + 1
{%- endmacro %}

-- The entry of each of some keys, or NULL. `table_number` may use the key's position, `i`.
-- A bucket is searched by position, as a slice of `entry_keys` would copy the whole list.
{% macro entries_of(keys, segment, table_number) -%}
list_transform(
            list_transform({{ keys }}, lambda key, i: buckets[{{ bucket_of('key', segment, table_number) }}]),
            lambda bucket, i: CASE WHEN entry_keys[bucket.opening] = {{ keys }}[i] THEN bucket.opening
                WHEN bucket.closing > bucket.opening
                THEN list_filter(range(bucket.opening + 1, bucket.closing + 1),
                    lambda entry: entry_keys[entry] = {{ keys }}[i])[1] END)
{%- endmacro %}

-- The key of a pair of levels. The length tells where the first ends.
{% macro pair_key(one, other) -%}
strlen({{ one }})::VARCHAR || ':' || {{ one }} || {{ other }}
{%- endmacro %}

{% macro weight_of(entry, k) -%}
entry_weights[({{ entry }} - 1) * class_count + {{ k }}]
{%- endmacro %}

-- The sum of some entries' weights for the class k.
{% macro weight_sum(entries, k) -%}
coalesce(list_sum(list_transform({{ entries }}, lambda entry: {{ weight_of('entry', k) }})), 0)
{%- endmacro %}

-- The term of each number that is not in a block, for the class k.
{% macro number_terms(k) -%}
CASE WHEN len(loose_xs) = 0 THEN [] ELSE list_transform(formulas[segment * class_count + {{ k }}], lambda f, j:
            coalesce(f.intercept + (f.slope - f.curvature * (loose_xs[j] - f.centre)) * (loose_xs[j] - f.centre),
                f.if_missing)) END
{%- endmacro %}

-- With d = x − μ, each column's share of the quadratic form for the class k: −½ dⱼ (Σ⁻¹d)ⱼ.
{% macro quadratic_shares(k) -%}
{% call let('d', 'list_transform(' ~ own_part('block_locations', k, 'number_count')
    ~ ', lambda mu, j: coalesce(xs[j] - mu, 0))') %}
            list_transform({{ own_part('precision_rows', k, 'number_count') }},
                lambda entries, j: -0.5 * d[j] * list_dot_product(entries, d))
{% endcall %}
{%- endmacro %}
