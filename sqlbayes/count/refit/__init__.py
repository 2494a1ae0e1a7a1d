"""The training query of `export_fit`: a model's table as one SELECT, in any dialect."""
