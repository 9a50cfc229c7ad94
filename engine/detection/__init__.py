"""Deciding which cases are unusual, and saying why."""
