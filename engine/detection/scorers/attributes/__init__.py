"""Scorer for resources and other categorical attributes."""
