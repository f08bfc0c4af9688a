"""The files that hold values: archives, arrays, YAML and states."""
