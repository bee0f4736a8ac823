"""The fuzzer's public names. docs/fuzzing.md is the guide."""

from ed25519m4.checks.fuzz import OPERATIONS, Campaign, Mismatch, Report, fuzz, replay

__all__ = ["OPERATIONS", "Campaign", "Mismatch", "Report", "fuzz", "replay"]
