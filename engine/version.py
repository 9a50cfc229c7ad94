"""The product's name and version, read by the window, the workbook and the installers."""

NAME = "TraceAudit"
VERSION = "1.0.0"
ANALYSIS_VERSION = 2
"""Raised whenever the same log and settings can yield other flags, scores or costs."""
