"""`nofluke view`: a local web app over the store."""
