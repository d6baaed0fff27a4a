"""Write a suite that runs at once, with no key."""

from importlib.resources import files
from pathlib import Path

from nofluke.core.errors import SuiteError
from nofluke.core.workspace import shown
from nofluke.suitefile.load import DEFAULT_NAME
from nofluke.suitefile.schema import schema_text


def init(folder: Path) -> list[Path]:
    """The files written. Nothing of the user's is overwritten."""
    if (folder / DEFAULT_NAME).exists():
        raise SuiteError("this already exists. Run it, or name another folder", shown(folder / DEFAULT_NAME))
    starter = files("nofluke.workflows") / "starter"
    bot = "bot.py"
    while (folder / bot).exists():
        bot = f"starter_{bot}"
    contents = {
        DEFAULT_NAME: (starter / DEFAULT_NAME).read_text("utf-8").replace("bot.py", bot),
        bot: (starter / "bot.py").read_text("utf-8"),
        "nofluke.schema.json": schema_text(),
    }
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in contents.items():
            (folder / name).write_text(text, "utf-8")
    except OSError as error:
        raise SuiteError(f"cannot be written to: {error.strerror}", shown(folder)) from None
    return [folder / name for name in contents]
