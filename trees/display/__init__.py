"""Results and trees for people: tables, findings, drawings, figures and the report."""
