"""One file for each job, and the steps that jobs share."""
