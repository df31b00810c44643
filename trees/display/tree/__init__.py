"""One tree as rules or as a drawing."""
