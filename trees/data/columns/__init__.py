"""From cells to typed columns: training decides what each is, and predicting applies that."""
