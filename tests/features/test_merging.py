import numpy as np
import pytest

from fwt_exporters.graph import Graph
from fwt_search.base.runtime import open_session
from fwt_search.features.siglip.merging import Tokens, checkerboard, merge

WIDTH = 8


def merge_slowly(values, sizes, keys, count):
    """The groups of tokens, each with its value."""
    directions = keys / np.linalg.norm(keys, axis=1, keepdims=True)

    def best_partner(even):
        odds = range(1, len(keys), 2)
        return max((directions[even] @ directions[x] - 0.02 * np.log(sizes[even] + sizes[x]), x) for x in odds)

    groups = {token: [token] for token in range(len(keys))}
    for even in sorted(range(0, len(keys), 2), key=best_partner, reverse=True)[:count]:
        groups[best_partner(even)[1]] += groups.pop(even)
    for group in groups.values():
        mean = sizes[group] @ values[group]
        length = np.average(np.linalg.norm(values[group], axis=1), weights=sizes[group])
        yield group, mean / np.linalg.norm(mean) * length


@pytest.mark.parametrize(("tokens", "count"), [(2, 1), (9, 4), (25, 1), (36, 18), (49, 13)])
def test_merging_agrees_with_a_plain_loop(tokens, count):
    random = np.random.default_rng(tokens)
    values, keys = random.standard_normal((2, 1, tokens, WIDTH), np.float32)
    sizes = random.integers(1, 6, tokens).astype(np.float32)
    graph = Graph("merge")
    given = Tokens(graph.input("values", np.float32, values.shape), tokens, sizes[:, None], np.arange(tokens))
    merged = merge(graph, given, graph.input("keys", np.float32, keys.shape), count, WIDTH)
    model = graph.finish({"merged": merged.values, "sizes": merged.sizes, "places": merged.of_patch})
    [found], found_sizes, positions = open_session(model.SerializeToString()).run(
        None, {"values": values, "keys": keys}
    )
    assert len(found) == merged.count == tokens - count
    for group, value in merge_slowly(values[0], sizes, keys[0], count):
        [position] = set(positions[group])
        assert found[position] == pytest.approx(value, abs=1e-5)
        assert found_sizes[position] == sizes[group].sum()


@pytest.mark.parametrize("grid", [5, 10, 14])
def test_even_and_odd_tokens_form_a_checkerboard(grid):
    rows, columns = np.divmod(checkerboard(grid), grid)
    assert sorted(checkerboard(grid)) == list(range(grid**2))
    assert ((rows + columns) % 2 == np.arange(grid**2) % 2).all()
