"""Process diagrams: their specs, scenes, canvas and image export."""
