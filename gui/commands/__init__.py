"""User commands that span several jobs and dialogs."""
