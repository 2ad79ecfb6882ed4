"""A backbone fine-tuned to tell bona fide from attack: the plain baseline of the MixNet paper."""

from torch import Tensor, nn

from facepad.networks.backbones import TrunkSettings
from facepad.networks.branch import Branch, label_maps
from facepad.networks.losses import cross_entropy
from facepad.networks.task import Targets, Task
from facepad.vocabulary import ATTACK

Settings = TrunkSettings


class BinaryClassifier(nn.Module):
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

    def loss(self, outputs: dict[str, Tensor], targets: Targets) -> Tensor:
        return cross_entropy(outputs["logit"], targets.bona_fide).mean()


class Classifier(BinaryClassifier):
    def __init__(self, settings: Settings, task: Task) -> None:
        super().__init__(Branch.on_backbone(settings, task), task)
