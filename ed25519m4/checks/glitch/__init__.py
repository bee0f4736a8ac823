"""Simulates glitches on the built library, and judges what an attacker gains from each."""
