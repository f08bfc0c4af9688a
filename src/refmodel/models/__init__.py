"""Values, and the files that hold them."""
