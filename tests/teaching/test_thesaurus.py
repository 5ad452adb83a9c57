"""A controlled vocabulary, from the word list to the sidecars."""

from pathlib import Path

from fwt_search import Term


def test_sidecars_take_the_capitals_of_a_thesaurus(seeing, tmp_path):
    (file := tmp_path / "words.txt").write_text("Felis catus | cat\n")
    seeing.index(thesaurus=file)
    written = seeing.write_xmp(own_words=True, dry_run=True).words
    assert {(Path(path).name[:3], *words) for path, words in written.items()} == {("cat", "Felis catus")}
    file.write_text("Felis Catus | Cat\n")
    assert seeing.index(thesaurus=file).reannotated == 0


def test_a_term_in_another_language_is_the_word_and_no_description(seeing, tmp_path):
    names = ("Felis catus", "Stubenkätzchen", "chat de gouttière")
    (file := tmp_path / "words.txt").write_text(f"{names[0]} | cat, {names[1]}, {names[2]}", "utf-8")
    seeing.index(thesaurus=file)
    for name in names:
        assert seeing.search(name).query == Term(name)
        assert (seeing.search(name).total, seeing.search(f"-{name}").total) == (7, 21)
