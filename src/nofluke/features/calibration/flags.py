"""Reads the values of flags that several of the `nofluke judge` commands take."""


def comma_separated(text: str | None) -> list[str]:
    """The names in a flag such as `--by topic,language`."""
    return [name.strip() for name in (text or "").split(",") if name.strip()]
