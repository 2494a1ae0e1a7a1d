-- These have moved to shared/, and need no import.
{% set scoped, quantile_bins, counted_type = scoped, quantile_bins, counted_type %}
