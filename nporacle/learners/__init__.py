"""Learners, one algorithm a file. `registry` names them; `base` says what they are given and what they return."""
