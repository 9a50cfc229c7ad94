"""From flags to findings: scope, controls, reviews and projects."""
