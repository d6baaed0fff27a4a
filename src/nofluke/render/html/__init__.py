"""The pages' components, which the HTML report and `nofluke view` share."""
