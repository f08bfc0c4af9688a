"""Networks as pictures, and in the formats of other tools."""
