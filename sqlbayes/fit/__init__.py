"""From a source to parameters: specify, count, then estimate or learn."""
