"""Atomic file writes and versioned JSON documents."""
