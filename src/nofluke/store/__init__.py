"""Evidence in SQL. Rows are only ever added; where two speak of one thing, the newer counts."""
