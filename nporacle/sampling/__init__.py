"""Counting and near-uniform sampling, one method a file."""
