"""Your own network and loss against two baselines and a peer, with each source left out in turn.

Usage: python compare_own_network.py MANIFEST PEER_SCORES OUTPUT_FOLDER
The manifest needs a `source` column. The peer's CSV has `path` and `score`, higher for bona fide.
"""

import sys

from torch import nn

import facepad


def tiny_net(width=16):
    """Pictures in 0..1 go in, and a logit comes out that is higher for bona fide."""
    layers = []
    for inputs, outputs in [(3, width), (width, 2 * width), (2 * width, 4 * width)]:
        layers += [nn.Conv2d(inputs, outputs, 3, stride=2), nn.BatchNorm2d(outputs), nn.ReLU()]
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(4 * width, 1))


def focal_loss(logit, bona_fide, gamma=2):
    entropy = nn.functional.binary_cross_entropy_with_logits(logit, bona_fide, reduction="none")
    return (1 - (-entropy).exp()) ** gamma * entropy


if __name__ == "__main__":
    manifest, peer_scores, output = sys.argv[1:]
    spec = {
        "recipes": [{"network": tiny_net, "loss": focal_loss}, "lbp-svm", "resnet50"],
        "scores": [peer_scores],
        "protocols": [{"kind": "leave-one-group-out", "column": "source"}],
    }
    print(facepad.experiment(spec, manifest, output))
