"""From probabilities and costs to the action of least expected cost."""
