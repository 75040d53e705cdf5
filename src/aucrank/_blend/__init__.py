"""AutoRanker: families of models, cross-fitted on shared folds and blended by their held-out merit."""
