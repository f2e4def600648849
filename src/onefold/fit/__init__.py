"""Learn a model from records, with no labels."""
