"""From files to checked flights, and from their readings to condition indicators."""
