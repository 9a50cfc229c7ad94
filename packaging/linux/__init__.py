"""The build for Linux."""
