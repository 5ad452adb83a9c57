import shutil

import numpy as np
import pytest

import fwt_search
from fwt_search.features.dct import DctFeatures
from fwt_search.training.examples import load_examples
from fwt_search.training.labels import read_labels
from fwt_search.training.options import TrainingOptions

KEYWORDS = """<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:subject><rdf:Bag><rdf:li>Espresso</rdf:li></rdf:Bag>
</dc:subject></rdf:Description></rdf:RDF></x:xmpmeta>"""


@pytest.fixture
def folder(tmp_path, labels):
    for source, name in (("che0", "a"), ("cof0", "b"), ("roc0", "c")):
        shutil.copy(labels.with_name(f"{source}.png"), tmp_path / f"{name}.png")
    return tmp_path


def write(folder, text):
    (folder / "labels.csv").write_text(text, encoding="utf-8")
    return folder / "labels.csv"


@pytest.mark.parametrize(
    "text",
    [
        "file,keywords\na.png,cat;red fur\nb.png,cup\nc.png,\n",
        '\ufeffMy labels;\n\nFile;Keywords\na.png;"Cat; Red  Fur;"\n;\nb.png;CUP\nc.png;\n',
        "file,keywords\na.png,cat\nb.png,cup\n./a.png,red fur;cat\nc.png\n",
    ],
)
def test_every_spelling_of_the_labels_gives_the_same_examples(folder, text):
    examples = load_examples(write(folder, text), DctFeatures())
    assert examples.words == ("cat", "cup", "red fur")
    assert examples.labels.astype(int).tolist() == [[1, 0, 1], [0, 1, 0], [0, 0, 0]]


def test_a_folder_is_labelled_by_keywords_or_else_by_sub_folders(folder):
    (folder / "Pets" / "Cats").mkdir(parents=True)
    (folder / "a.png").rename(folder / "Pets" / "Cats" / "a.png")
    (folder / "b.png").rename(folder / "Pets" / "b.png")
    (folder / "Pets" / "b.png.xmp").write_text(KEYWORDS)
    (folder / "Pets" / "broken.png").write_text("no picture")
    warnings = []
    assert {x.words for x in read_labels(folder, TrainingOptions(warn=warnings.append))} == {
        ("pets", "cats"),
        ("espresso",),
    }
    assert ["broken.png" in warning for warning in warnings] == [True]


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("file,keywords\na.png,cat\nx.png,cup\ny.png,cup\n", {}, r"line 3: cannot find .*x\.png, nor 1 more"),
        ("file,keywords\na.png,cat\nlabels.csv,cup\n", {}, r"labels\.csv: not an image"),
        ("file,keywords\na.png,\n", {}, "no row has keywords"),
        ("file,keywords\na.png,cat\nb.png,cat\n", {}, "all photos have the same keywords"),
        ("file,keywords\na.png,cat\nb.png,\n", {"features": "dct"}, "needs two or more"),
        ("file,tags\na.png,cat\n", {}, "needs a header row"),
        ("", {"method": "svm"}, "no method 'svm'"),
        ("", {"features": "sift"}, "no features 'sift'"),
        ("", {"blobs": 3}, "has no option blobs"),
        ("", {"topics": 0}, "topics must be"),
        ("", {"seed": -1}, "seed must be"),
    ],
)
@pytest.mark.filterwarnings("ignore:Only one photo")
def test_bad_input_is_named_and_writes_nothing(folder, text, options, message):
    with pytest.raises(fwt_search.InputError, match=message):
        fwt_search.train(write(folder, text), folder / "model.npz", **options)
    assert not (folder / "model.npz").exists()


@pytest.mark.parametrize("name", ["a.png", "labels.csv"])
def test_a_model_never_replaces_another_kind_of_file(folder, name):
    labels = write(folder, "file,keywords\na.png,cat\nb.png,cup\n")
    before = (folder / name).read_bytes()
    with pytest.raises(fwt_search.InputError, match="is no model"):
        fwt_search.train(labels, folder / name)
    assert (folder / name).read_bytes() == before


def test_a_word_with_one_example_is_learned_with_a_warning(folder):
    with pytest.warns(UserWarning, match="Only one photo shows 'cat', 'cup'"):
        model = fwt_search.train(write(folder, "file,keywords\na.png,cat\nb.png,cup\n"))
    assert list(fwt_search.annotate(folder / "b.png", model)) == ["cup"]


def test_the_cache_follows_a_photos_content(folder, monkeypatch):
    monkeypatch.setenv("FWT_SEARCH_CACHE", str(folder / "cache"))
    labels = write(folder, "file,keywords\na.png,cat\nb.png,cup\n")
    first = load_examples(labels, DctFeatures())
    cup = first.bag(1).vectors
    first.code_files[1].write_bytes(b"cut short")
    shutil.copy(folder / "b.png", folder / "a.png")
    np.testing.assert_array_equal(load_examples(labels, DctFeatures()).bag(0).vectors, cup)
    monkeypatch.delattr(DctFeatures, "encode")
    assert len(set(load_examples(labels, DctFeatures()).code_files)) == 1
