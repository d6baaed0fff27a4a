"""Files and messages, as people and other tools write them."""
