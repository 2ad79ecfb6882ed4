"""A backbone fine-tuned to tell bona fide from attack: the plain baseline of the MixNet paper."""

from torch import Tensor

from facepad.networks.backbones import TrunkSettings
from facepad.networks.base import Network
from facepad.networks.branch import Branch, label_maps
from facepad.networks.task import Task
from facepad.vocabulary import ATTACK

Settings = TrunkSettings


class BinaryClassifier(Network):
    """One branch, trained with cross-entropy."""

    def __init__(self, branch: Branch, task: Task) -> None:
        super().__init__()
        self.branch = branch
        self.licences = branch.licences
        self.map_names, self.map_views = label_maps([ATTACK], task)

    def forward(self, crops: Tensor) -> dict[str, Tensor]:
        evidence = self.branch(crops)
        logit = -evidence.logits[:, 0]
        return {"score": logit.sigmoid(), "embedding": evidence.features, "map": evidence.maps, "logit": logit}


class Classifier(BinaryClassifier):
    settings_type = Settings

    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(Branch.on_backbone(settings, task), task)
