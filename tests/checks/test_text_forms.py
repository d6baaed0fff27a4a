import regex

from nofluke.checks import text_forms


def test_the_invisible_characters_are_those_that_unicode_lists():
    every_character = "".join(map(chr, range(0x110000)))
    listed = regex.findall(r"\p{Default_Ignorable_Code_Point}", every_character)
    assert text_forms._INVISIBLE.findall(every_character) == listed
