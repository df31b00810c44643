"""What the commands print, through Rich."""
