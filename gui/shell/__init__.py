"""The frame around the pages: start screen, menus, bars and notices."""
