"""A controlled vocabulary, from the word list to the sidecars."""

from pathlib import Path


def test_sidecars_take_the_capitals_of_a_thesaurus(seeing, tmp_path):
    (file := tmp_path / "words.txt").write_text("Felis catus | cat\n")
    seeing.index(thesaurus=file)
    written = seeing.write_xmp(own_words=True, dry_run=True).words
    assert {(Path(path).name[:3], *words) for path, words in written.items()} == {("cat", "Felis catus")}
    file.write_text("Felis Catus | Cat\n")
    assert seeing.index(thesaurus=file).reannotated == 0
