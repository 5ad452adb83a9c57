import numpy as np
import pytest

from fwt_exporters.graph import Graph, SharedConstants
from fwt_exporters.quantize import quantize_weights, smoothing_scales
from fwt_search.base import runtime


def product(x, weight, bias, as_stored=False):
    graph = Graph("linear")
    model = graph.finish({"y": graph.linear(graph.input("x", np.float32, x.shape), weight, bias, quantized=True)})
    return runtime.open_session(model.SerializeToString(), as_stored=as_stored).run(None, {"x": x})[0]


@pytest.mark.parametrize("rows", [1, 2, 16])
@pytest.mark.parametrize("inputs", [5, 64, 771, 3072])
@pytest.mark.parametrize("as_stored", [False, True])
def test_the_largest_products_do_not_saturate(rows, inputs, as_stored):
    weight = np.random.default_rng(inputs).standard_t(3, (48, inputs)).astype(np.float32)
    weight[:2] = [[1], [-1]]
    x, (levels, scales) = np.ones((rows, inputs), np.float32), quantize_weights(weight)
    found = product(x, weight, np.zeros(48, np.float32), as_stored)
    assert found / scales == pytest.approx(x @ levels.T, abs=0.1)
    assert np.abs(levels[2:]).max() > 120


def test_smoothing_rescues_a_layer_with_one_huge_channel():
    random = np.random.default_rng(0)
    x, weight = random.standard_normal((2, 64, 64), np.float32)
    x[:, 3] *= 300
    bias, scales = np.ones(64, np.float32), smoothing_scales(np.abs(x).max(axis=0), weight)
    plain, smoothed = (np.std(product(x / s, weight * s, bias) - x @ weight.T - bias) for s in (1, scales))
    assert smoothed < plain / 2


def test_rows_of_levels_have_their_own_steps():
    random = np.random.default_rng(0)
    levels, steps = random.integers(256, size=(3, 64), dtype=np.uint8), np.float32([[0.01], [1], [100]])
    weight, bias = random.integers(-63, 64, (16, 64)).astype(np.float32), np.arange(16, dtype=np.float32)
    weight[:, :2] = 127, 0
    graph = Graph("linear")
    y = graph.linear_of_levels(graph.input("x", np.uint8, levels.shape), steps, np.uint8(37), weight, bias)
    (found,) = runtime.open_session(graph.finish({"y": y}).SerializeToString()).run(None, {"x": levels})
    assert found == pytest.approx((levels - 37.0) * steps @ weight.T + bias, rel=1e-5)


def test_graphs_share_their_constants(tmp_path):
    common, *own = np.random.default_rng(0).standard_normal((3, 2048), np.float32)
    with (tmp_path / "all.weights").open("wb") as file:
        constants = SharedConstants("all.weights", file)
        for number, term in enumerate(own):
            graph = Graph("sum")
            y = graph.op("Add", graph.op("Mul", graph.input("x", np.float32, ()), common), term)
            constants.take_from(model := graph.finish({"y": y}))
            (tmp_path / f"{number}.onnx").write_bytes(model.SerializeToString())
    assert (tmp_path / "all.weights").stat().st_size == 3 * common.nbytes
    for number, term in enumerate(own):
        (found,) = runtime.open_session(tmp_path / f"{number}.onnx").run(None, {"x": np.array(2, np.float32)})
        assert found == pytest.approx(2 * common + term)
