"""One module for each command: a project goes in, and a report and a plan come out."""
