-- The rows of a model that has unlearned the source.
{% from 'change/fragments.sql' import not_counted %}
{% set spec_is_stored, factor, sealed_step = true, -1, 'next_version' %}
{% call frame('bayes_forget', tables=['source', 'model'], parameters=['model', 'source']) %}
{% include 'change/spec.sql' %}
{% call check('request_checked', after='model_checked') %}
    {{ not_counted('model', 'forget rows of') }};

    SELECT format('Cannot forget rows of "{}", which was updated with decay, as it no longer knows how much each row '
        || 'weighs. Fit it again without them.', model)
    FROM settings, arguments WHERE past_decay < 1;
{% endcall %},
skipping AS (SELECT false AS is_skipped),
{% include 'change/batch.sql' %}
new_classes AS (FROM stored_classes WHERE false),
{% call check('parts_checked', after='values_checked') %}
    SELECT format('Cannot forget rows with gaps from "{}", which an earlier release fitted without such rows. '
        || 'Fit it again.', model)
    FROM model_rows, arguments WHERE statistic = 'incomplete' AND EXISTS (FROM incomplete_rows);
{% endcall %},
{% include 'change/recount.sql' %}
{% include 'change/table.sql' %}
{% include 'change/next_version.sql' %}
{% include 'fit/seal.sql' %}
{% endcall %}
