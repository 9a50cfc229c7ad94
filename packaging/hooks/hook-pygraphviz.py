"""Overrides the stock hook, which adds Graphviz's command-line tools. Layout uses only its libraries."""
