"""Fourier analysis under product distributions (chapter 3 of Tamon 1996).

A Boolean f is read as F = 2f - 1, and the basis is φ_a(x) = Π (μ_i - x_i) / σ_i over the inputs i in a. So a monotone
function's first-degree coefficients are negative. A family of sets is a Boolean array with one set a row.
"""
