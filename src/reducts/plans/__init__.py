"""Plans: trees of questions that stop as soon as the outcome is known."""
