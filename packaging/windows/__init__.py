"""The build for Windows."""
