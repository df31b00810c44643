"""How far a score, or a difference between scores, can be trusted."""
