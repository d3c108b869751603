"""What the outputs share that come from the age net's one pass."""

from typing import Any, ClassVar, Self

from faceage_core.age.net import NetModel
from faceage_core.analysis.models import Models
from faceage_core.analysis.outputs.base import FaceBatch, FaceOutput
from faceage_core.faces.framing import Framing


class NetOutput(FaceOutput):
    """Its estimates are the probabilities from one `head` of the net, if the net has that."""

    head: ClassVar[str]
    framing: Framing

    def __init__(self, net: NetModel) -> None:
        self.framing, self._net = net.framing, net

    @classmethod
    def for_models(cls, models: Models) -> Self | None:
        return cls(models.net) if models.net and cls.head in models.net.heads else None

    def estimate(self, batch: FaceBatch) -> Any:
        return batch.run(self._net.estimate, self.framing).heads[self.head]
