"""The built-in turbofan, and fleets of it with a planted truth."""
