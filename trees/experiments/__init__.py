"""The experiments and the running of their tasks; fitting, evaluating and explaining one model."""
