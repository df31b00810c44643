"""From a file or a frame to a `Table` of named columns, whose types are still to be decided."""
