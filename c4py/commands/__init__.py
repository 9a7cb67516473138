"""One module for each command, which defines ``command``; and what they share."""
