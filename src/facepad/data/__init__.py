"""Labelled samples: folders and manifests, splits, protocols, and the layouts of the public datasets."""

from facepad.data.manifest import write_manifest
from facepad.data.merging import merge_samples
from facepad.data.reading import read_samples
from facepad.data.registration import read_registration
from facepad.data.sample import Sample
from facepad.data.splits import Split, split_samples

__all__ = ["Sample", "Split", "merge_samples", "read_registration", "read_samples", "split_samples", "write_manifest"]
