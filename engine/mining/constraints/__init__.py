"""Rules on cases. Each is written once, and serves controls, suggestions and reasons."""
