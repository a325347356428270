"""Making a circuit smaller by a random walk among equivalent ones."""
