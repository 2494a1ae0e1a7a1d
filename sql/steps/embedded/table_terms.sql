-- A blend's tables before they are weighted and folded, each under the name of its term.
unfolded_tables AS (SELECT segment, term AS statistic, feature, level, class, evidence AS value FROM table_terms)
