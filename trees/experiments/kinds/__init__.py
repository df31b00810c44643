"""One module for each experiment, named as its command."""
