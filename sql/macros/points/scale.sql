-- From `given_scale` to `scale`, checked. `base` points mean `odds` to 1 against the positive class,
-- and each `double` points more double those odds.
{% call check('card_checked', after='model_checked') %}
    SELECT CASE
        WHEN model_kind <> 'scorecard' THEN format(
            'Only a scorecard has points and reasons, and this model is {}. Fit it with kind := ''scorecard''.',
            model_kind)
        WHEN len(class_names) <> 2 THEN format(
            'Points are for two classes, but there are {}. Read the weight rows of the model.', len(class_names))
        WHEN positive_name IS NULL THEN format(
            'Points count against the positive class, so they need to know which that is. '
            || 'Fit again with positive set to the bad outcome, one of {}.', {{ listed('class_names') }})
        WHEN isfinite(base_points) IS NOT TRUE THEN 'base must be a finite number, such as 600.'
        WHEN (isfinite(base_odds) AND base_odds > 0) IS NOT TRUE THEN 'odds must be a number above 0, such as 50.'
        WHEN (isfinite(doubling) AND doubling > 0) IS NOT TRUE THEN 'double must be a number above 0, such as 20.'
        END AS message
    FROM settings, given_scale WHERE message IS NOT NULL;
{% endcall %},
scale AS MATERIALIZED (
    SELECT doubling / ln(2) AS per_log_odds, base_points - per_log_odds * {{ safe_ln('base_odds') }} AS even_points
    FROM given_scale, card_checked
),
