"""Patterns for the personal data that `redact` takes out of what is stored."""

PERSONAL = {
    "key": r"\b(?:(?:sk|pk|rk|ghp|gho|ghs|github_pat|glpat|hf|xox[a-z])[-_][\w-]{16,}"
    r"|AKIA[0-9A-Z]{16}|AIza[\w-]{30,}|(?<!-)eyJ[\w-]{8,}+\.[\w-]{8,}+\.[\w-]+)"
    r"|(?<=Bearer )[\w.~+/=-]{16,}",
    "email": r"(?<![\w.+-])[\w.+-]+(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}",
    "card": r"(?<![\w.-])[2-6]\d{3}(?:[ -]?\d){9,15}(?![\w-])",
    "phone": r"(?<![\w+])\+\d(?:[ ().-]{0,2}\d){7,14}"
    r"|(?<![\w.-])(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}(?!\d)"
    r"|(?<![\w.-])0[1-9](?:[ -]?\d){8,10}(?!\w)",
}
