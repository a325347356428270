"""The default learner: strategies that work in turn on one workspace."""
