"""Labels for flights that have none, inferred from findings or failures. They are model-labelled."""
