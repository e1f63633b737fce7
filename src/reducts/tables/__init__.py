"""The one door: any source to a `DecisionTable`."""
