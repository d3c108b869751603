"""Running ONNX graphs."""

import os
from collections.abc import Mapping
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from faceage_core.io.images import Pixels
from faceage_core.nets.external import check_self_contained

# Without this, importing ONNX Runtime stores a device id and starts sending usage data.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

onnxruntime.disable_telemetry_events()  # in case the program imported it before us

# glibc keeps freed memory only up to twice the largest block that it has seen freed. Without this,
# a large photo's buffers go back to the system, and mapping them again takes a fifth of its time.
np.empty(30 * 2**20, np.uint8)

_GRAPH, _WEIGHTS = "graph", "weights/"


class Net:
    """A graph with one input. Any number of threads may call it.

    That is (N, channels, H, W) floats or, for a quantised net, (N, H, W, 4) bytes.

    Parameters
    ----------
    graph : bytes
        An ONNX model. One that keeps a tensor in another file is refused.
    weights : mapping of str to ndarray
        Tensors that the graph names but does not hold; 16-bit ones are widened.
    """

    def __init__(self, graph: bytes, weights: Mapping[str, NDArray[Any]] = {}) -> None:
        self.graph, self.weights = graph, weights
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # our pool shares out the work, and survives a fork
        options.log_severity_level = 4  # errors come as exceptions
        options.enable_mem_pattern = False  # it would keep a plan for each size of photo
        # ONNX Runtime would also take its own format, which the check below does not read.
        options.add_session_config_entry("session.load_model_format", "ONNX")
        # Nor is a file that happens to be named like the supplied weights ever looked for.
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", os.devnull
        )
        try:
            check_self_contained(graph, weights)
            values = [onnxruntime.OrtValue.ortvalue_from_numpy(each) for each in _widened(weights)]
            options.add_external_initializers(list(weights), values)
            self._session = onnxruntime.InferenceSession(
                graph, options, ["CPUExecutionProvider"], enable_fallback=False
            )
            (source,) = self._session.get_inputs()
            self._takes_bytes = source.type == "tensor(uint8)"
            height, width = source.shape[1:-1] if self._takes_bytes else source.shape[2:]
        except Exception as error:  # its exceptions share no narrower base
            raise ValueError(f"not an ONNX net for pictures: {error}") from error
        self._input = source.name
        self.outputs: list[str] = [output.name for output in self._session.get_outputs()]
        self.shape = (height, width) if isinstance(height, int) and isinstance(width, int) else None

    def __call__(self, pictures: Pixels, wants_bgr: bool = False) -> dict[str, NDArray[np.float32]]:
        """Return the outputs by name for (N, H, W, 3) RGB pixels."""
        if self._takes_bytes:
            count, height, width, _ = pictures.shape
            conversion = cv2.COLOR_RGB2BGRA if wants_bgr else cv2.COLOR_RGB2RGBA
            rows = cv2.cvtColor(pictures.reshape(-1, width, 3), conversion)
            return self._run(rows.reshape(count, height, width, 4))
        if wants_bgr:
            pictures = pictures[..., ::-1]
        planes = np.ascontiguousarray(pictures.transpose(0, 3, 1, 2))
        return self.on_planes(planes.astype(np.float32))

    def on_planes(self, planes: NDArray[np.float32]) -> dict[str, NDArray[np.float32]]:
        return self._run(planes)

    def _run(self, values: NDArray[Any]) -> dict[str, NDArray[np.float32]]:
        return dict(zip(self.outputs, self._session.run(None, {self._input: values}), strict=True))

    def __reduce__(self) -> tuple[Any, ...]:
        return Net, (self.graph, self.weights)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Return the net as a model file's arrays."""
        weights = {_WEIGHTS + name: values for name, values in self.weights.items()}
        return {_GRAPH: np.frombuffer(self.graph, np.uint8), **weights}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Net:
        names = (name for name in arrays if name.startswith(_WEIGHTS))
        weights = {name.removeprefix(_WEIGHTS): arrays[name] for name in names}
        return cls(arrays[_GRAPH].tobytes(), weights)


def sigmoid(log_odds: NDArray[Any]) -> NDArray[Any]:
    """The logistic function, without importing SciPy and without overflow."""
    return np.asarray(0.5 + 0.5 * np.tanh(log_odds / 2))


def _widened(weights: Mapping[str, NDArray[Any]]) -> list[NDArray[np.float32]]:
    """Return float32 copies in one block, which the system maps far faster than many small ones."""
    block = np.concatenate([np.empty(0), *weights.values()], axis=None, dtype=np.float32)
    parts = np.split(block, np.cumsum([each.size for each in weights.values()], dtype=int))
    return [part.reshape(each.shape) for part, each in zip(parts, weights.values(), strict=False)]
