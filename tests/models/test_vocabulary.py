from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fwt_index.text.lexicon import Lexicon
from fwt_index.text.tokens import tokenize
from fwt_search.models import builtin
from fwt_search.models.vocabulary import Entry, Hierarchy, build_vocabulary, content_lines, split_list


def test_the_shipped_data_fits_the_vocabulary():
    entries = builtin.builtin_entries()
    words = {entry.word for entry in entries}
    assert len(entries) == len(words) == len(builtin.builtin_embeddings()) >= 2000
    assert np.load(builtin.TOPICS_FILE)["word_given_topic"].shape[1] == len(words)
    scenes = content_lines((builtin.DATA / "scenes.txt").read_text(encoding="utf-8"))
    assert {word for scene in scenes for word in split_list(scene)} <= words


def test_every_name_leads_to_its_own_word():
    entries = builtin.builtin_entries()
    names = [(name, entry.word) for entry in entries for name in (entry.word, *entry.synonyms)]
    assert max(Counter(name for name, _ in names).values()) == 1
    vocabulary = build_vocabulary(entries)
    lexicon = Lexicon.build(vocabulary.words, vocabulary.synonyms, vocabulary.broader)
    assert [(name, word) for name, word in names if lexicon.word(tokenize(name)) != word] == []


@given(st.lists(st.tuples(st.sets(st.integers(0, 19), max_size=3), st.floats(0, 1)), min_size=20, max_size=20))
def test_lifting_agrees_with_passing_values_up_one_step_at_a_time(words):
    entries = [Entry(str(n), (), tuple(map(str, parents - {n})), "") for n, (parents, _) in enumerate(words)]
    values = np.array([value for _, value in words])
    expected = values.copy()
    for _ in words:
        for word, (parents, _) in enumerate(words):
            for parent in parents:
                expected[parent] = max(expected[parent], expected[word])
    assert (Hierarchy(build_vocabulary(entries)).lift(values) == expected).all()
