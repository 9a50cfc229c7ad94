"""The Deviation method: the odds that a case is a normal trace with a deviation, not a normal trace."""
