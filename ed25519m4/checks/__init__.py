"""The checks of an image: `fuzz`, `prove`, `leakage` and `glitch`, and `claims` to run them all."""
