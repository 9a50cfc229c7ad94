"""Diagram layout and rendering through Graphviz."""
