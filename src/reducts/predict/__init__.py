"""What holds on new rows: folds, evidence, the selection and its estimators."""
