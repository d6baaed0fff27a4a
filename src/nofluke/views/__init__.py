"""The data behind the HTML report and `nofluke view`."""
