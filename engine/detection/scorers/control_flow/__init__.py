"""Scorer for the order of activities."""
