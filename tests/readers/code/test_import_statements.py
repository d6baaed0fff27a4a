import ast

from nofluke.readers.code.project_files import names_imported_by, with_imports


def test_a_file_is_parsed_once_until_it_is_edited(tmp_path, monkeypatch):
    parsed, parse = [], ast.parse
    monkeypatch.setattr(ast, "parse", lambda source: parsed.append(source) or parse(source))
    bot, helper = tmp_path.resolve() / "bot.py", tmp_path.resolve() / "helper.py"
    bot.write_text(f"import atexit  # in {tmp_path.name}")
    helper.write_text("")
    assert with_imports(bot, tmp_path) == with_imports(bot, tmp_path) == {bot}
    assert (names_imported_by(bot), len(parsed)) == ({"atexit"}, 1)
    bot.write_text(f"import helper  # in {tmp_path.name}")
    assert with_imports(bot, tmp_path) == {bot, helper}
