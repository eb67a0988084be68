"""One module for each output format. Only these and the commands print."""
