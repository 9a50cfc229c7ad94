"""Import pipeline: file, raw table, column roles, event log."""
