"""What a model, an option, a column, a value and a cost are. Nothing here runs a query."""
