"""One file for each job. The packages beside them hold the steps that jobs share."""
