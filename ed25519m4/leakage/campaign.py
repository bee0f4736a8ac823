"""Runs a t-test on simulated power traces. docs/security.md is the guide."""

from ed25519m4.checks.leakage.campaign import Campaign, assess

__all__ = ["Campaign", "assess"]
