"""A graph reaches no file."""

import numpy as np
import pytest

from faceage_core.nets import external
from faceage_core.nets.graph import Net

onnx = pytest.importorskip("onnx", reason="needs the train extra")
helper, FLOAT = onnx.helper, onnx.TensorProto.FLOAT

SECRET = np.arange(4, dtype=np.float32)
ZEROS = np.zeros((1, 1, 1, 4), np.float32)


@pytest.fixture(autouse=True)
def files_within_reach(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("secret", "weights"):
        SECRET.tofile(name)


def tensor_in(location, name="w"):
    tensor = onnx.TensorProto(name=name, data_type=FLOAT, dims=[4], data_location="EXTERNAL")
    tensor.external_data.add(key="location", value=location)
    return tensor


def model(nodes=(), initializers=()):
    """It adds `w` to its input."""
    source, result = (helper.make_tensor_value_info(name, FLOAT, ZEROS.shape) for name in "xy")
    nodes = [*nodes, helper.make_node("Add", ["x", "w"], ["y"])]
    graph = helper.make_graph(nodes, "net", [source], [result], initializers)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def ways_to_a_tensor(message, way=()):
    """Yield the chains of fields in ONNX's own schema, with subgraphs one level deep."""
    if message.name == "TensorProto":
        yield way
        return
    for field in message.fields:
        if field.message_type and way.count(field) < 2 and len(way) < 8:
            yield from ways_to_a_tensor(field.message_type, (*way, field))


def test_an_external_tensor_is_refused_wherever_the_schema_allows_one():
    ways = list(ways_to_a_tensor(onnx.ModelProto.DESCRIPTOR))
    assert len(ways) > 50
    for way in ways:
        root = message = onnx.ModelProto()
        for field in way:
            child = getattr(message, field.name)
            message = child.add() if hasattr(child, "add") else child
        message.CopyFrom(tensor_in("weights"))
        is_initializer = [field.name for field in way] == ["graph", "initializer"]
        with pytest.raises(ValueError, match="'w' is kept in another file"):
            external.check_self_contained(root.SerializeToString(), [] if is_initializer else ["w"])


@pytest.mark.parametrize(
    ("graph", "supplied"),
    [
        (model(initializers=[tensor_in("secret")]), ""),
        (model(initializers=[tensor_in("secret")]), "w"),
        (model(initializers=[tensor_in("weights")]), ""),
        (model(initializers=[tensor_in("weights")] * 2), "w"),
        (model([helper.make_node("Constant", [], ["w"], value=tensor_in("secret"))]), ""),
    ],
)
def test_a_net_that_names_a_file_is_refused(graph, supplied):
    with pytest.raises(ValueError, match="kept in another file"):
        Net(graph.SerializeToString(), dict.fromkeys(supplied, np.ones(4)))


def test_supplied_weights_are_used_and_not_the_file_of_that_name():
    graph = model(initializers=[tensor_in("weights")]).SerializeToString()
    net = Net(graph, {"w": np.full(4, 7, np.float16)})
    assert net.on_planes(ZEROS)["y"].ravel().tolist() == [7] * 4


def test_the_word_location_alone_is_no_file():
    tensor = onnx.numpy_helper.from_array(SECRET, "w")
    tensor.doc_string = "location"
    net = Net(model(initializers=[tensor]).SerializeToString())
    assert net.on_planes(ZEROS)["y"].ravel().tolist() == SECRET.tolist()


def test_a_cut_graph_is_refused():
    graph = model(initializers=[tensor_in("secret")]).SerializeToString()
    for size in range(1, len(graph), 7):
        with pytest.raises(ValueError, match="not an ONNX net"):
            Net(graph[:size])
