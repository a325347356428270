"""The entry points, which join a target, a teacher and a learner, and their results."""
