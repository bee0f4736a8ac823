"""Differential fuzzing of every public call and kernel. docs/fuzzing.md is the guide."""

from ed25519m4.checks.fuzz.campaign import Campaign, Report, fuzz, replay
from ed25519m4.checks.fuzz.cases import Case, Mismatch
from ed25519m4.checks.fuzz.coverage import Coverage
from ed25519m4.checks.fuzz.operations import OPERATIONS

__all__ = ["OPERATIONS", "Campaign", "Case", "Coverage", "Mismatch", "Report", "fuzz", "replay"]
