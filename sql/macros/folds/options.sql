-- The arguments of bayes_cross_validate that bayes_fit lacks, and those of bayes_fit that cannot work here.
{% call check('validation_checked', after='options_checked') %}
    SELECT CASE
        WHEN NOT is_counted THEN format('bayes_cross_validate takes blend, naive_bayes, lda and qda, and not {}. '
            || 'Fit that kind on some of the rows, and give the rest to bayes_evaluate.', model_kind)
        WHEN is_calibrated THEN 'bayes_cross_validate cannot take calibrate. '
            || 'Fit a calibrated model on some of the rows, and give the rest to bayes_evaluate.'
        WHEN shrink > 0 AND model_kind = 'naive_bayes'
            THEN 'shrinkage does nothing in naive_bayes. Leave it out, or use lda or qda.'
        WHEN NOT names_column AND (fold_count BETWEEN 2 AND 200 AND fold_count = floor(fold_count)) IS NOT TRUE
            THEN 'folds must be a whole number from 2 to 200, or the name of a column.'
        WHEN (seed_number >= 0 AND isfinite(seed_number) AND seed_number = floor(seed_number)) IS NOT TRUE
            THEN 'seed must be a whole number, 0 or more.'
        WHEN names_column AND seed_number <> 0 THEN 'seed does nothing when folds names a column. Leave it out.'
        WHEN (forward::VARCHAR IN ('true', 'false')) IS NOT TRUE THEN 'forward must be true or false.'
        WHEN {{ is_forward }} AND NOT names_column
            THEN 'forward needs folds to name a column of periods, as in folds := ''month''.'
        WHEN NOT {{ is_whole('gap', 0) }} THEN 'gap must be a whole number of periods, 0 or more.'
        WHEN TRY_CAST(gap AS DOUBLE) > 0 AND NOT {{ is_forward }} THEN 'gap is for forward folds. Add forward := true.'
        END AS message
    FROM raw_settings, (
        SELECT typeof(folds) = 'VARCHAR' AS names_column, TRY_CAST(folds AS DOUBLE) AS fold_count,
            TRY_CAST(seed AS DOUBLE) AS seed_number, forward, gap
        FROM arguments)
    WHERE message IS NOT NULL;
{% endcall %},
