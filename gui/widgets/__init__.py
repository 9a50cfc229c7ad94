"""Reusable widgets. None of them knows the session."""
