"""From YAML to a Suite, and the schema that editors use."""
