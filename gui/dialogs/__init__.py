"""Dialogs. All are non-blocking."""
