"""ONNX Runtime may rearrange a net, but must not change its answers."""

import numpy as np
import onnxruntime
from numpy.testing import assert_allclose

from faceage_core.nets.graph import Net
from faceage_core.storage.files import shipped


def test_the_age_net_answers_as_its_graph_is_written(photo, monkeypatch):
    net = shipped("net").net
    faces = np.asarray(photo.resize(net.shape, box=(110, 50, 410, 350)))[None]
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    monkeypatch.setattr(onnxruntime, "SessionOptions", lambda: options)
    as_written = Net(net.graph, net.weights)
    assert_allclose(net(faces)["evidence"], as_written(faces)["evidence"], atol=1e-3)
