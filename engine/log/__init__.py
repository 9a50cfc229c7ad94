"""Reading event logs."""
