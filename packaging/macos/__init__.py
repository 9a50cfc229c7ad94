"""The build for macOS."""
