"""The public names of the power analysis."""
