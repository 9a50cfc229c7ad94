"""Evidence for deviations, and its rendering as text."""
