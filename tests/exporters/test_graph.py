import numpy as np
import pytest

from fwt_exporters.graph import Graph
from fwt_exporters.quantize import smoothing_scales
from fwt_search import runtime


def product(x, weight, bias):
    graph = Graph("linear")
    model = graph.finish({"y": graph.linear(graph.input("x", np.float32, x.shape), weight, bias, quantized=True)})
    return runtime.open_session(model.SerializeToString()).run(None, {"x": x})[0]


@pytest.mark.parametrize("remedy", [False, True])
def test_the_largest_products_do_not_saturate(monkeypatch, remedy):
    if remedy:
        monkeypatch.setattr(runtime, "_products_saturate", lambda: True)
    ones = np.ones((16, 64), np.float32)
    assert product(ones, ones, np.zeros(16, np.float32)) == pytest.approx(np.full((16, 16), 64), rel=1e-5)


def test_smoothing_rescues_a_layer_with_one_huge_channel():
    random = np.random.default_rng(0)
    x, weight = random.standard_normal((2, 64, 64), np.float32)
    x[:, 3] *= 300
    bias, scales = np.ones(64, np.float32), smoothing_scales(np.abs(x).max(axis=0), weight)
    plain, smoothed = (np.std(product(x / s, weight * s, bias) - x @ weight.T - bias) for s in (1, scales))
    assert smoothed < plain / 2
