"""From one flight to the next: belief, verdicts, alerts, and their wording."""
