"""Learners for recorded rows, which can ask nothing. Each offers hypotheses, and rows held out choose among them."""
