"""The Findings page: patterns, their cases, the selected case and its review."""
