"""Teachers: what stands between a learner and its target."""
