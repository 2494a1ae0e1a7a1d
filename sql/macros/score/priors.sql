-- `given_rates`: the base rate of each class that the argument `priors` asks for. By Bayes' rule, other rates add a
-- `shift` to each class's score: ln rate − ln prior, with the prior of the model of all rows.
{% call scoped('given_rates') %}
    {{ spelled_priors() }},
    {{ class_keys('classes') }},
    named_classes AS MATERIALIZED (
        SELECT spelled, prior AS rate, class FROM {{ with_class("(SELECT *, 'text' AS storage FROM spelled_priors)") }}
    ),
    rates AS MATERIALIZED (
        SELECT class, value AS prior,
            CASE {{ prior_rule() }} WHEN 'uniform' THEN 1e0 / len(class_names) WHEN 'learned' THEN value ELSE rate END
                AS rate
        FROM parameters LEFT JOIN named_classes USING (class), arguments, settings WHERE statistic = 'prior'
    ),
    {% call check('rates_checked') %}
        {{ unreadable_priors() }};

        SELECT format('priors names "{}", which is not a class. The classes are {}.', spelled,
            {{ listed('class_names') }})
        FROM named_classes, settings WHERE class IS NULL;

        SELECT format('priors must give the class "{}" exactly one probability.', class)
        FROM rates GROUP BY class HAVING count(rate) <> 1;

        SELECT format('The model was fitted with a prior of 0 for "{}", which priors cannot raise. Fit it again.',
            class)
        FROM rates WHERE prior = 0 AND rate > 0;
    {% endcall %}
    SELECT class, rate, CASE WHEN rate > 0 AND prior > 0 THEN ln(rate) - ln(prior) ELSE -1e200 END AS shift
    FROM rates, rates_checked
{% endcall %},
