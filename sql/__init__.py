"""The `bayes_` macros for DuckDB. `sqlbayes.sql` is the script that creates them."""
