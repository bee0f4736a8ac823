"""What the built library reveals: the constant-time check, and simulated power analysis.

`constant_time` needs a plain install. `campaign`, `attack` and `plots` need the `leakage` extra.
"""
