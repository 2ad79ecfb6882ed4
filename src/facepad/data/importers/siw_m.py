"""SiW-M (Michigan State, 2019). A video's name gives its class, and nothing gives its subject."""

from collections.abc import Iterator

from facepad.data.importers.delivery import VIDEOS, Delivery
from facepad.data.sample import SIDE_OF_WORD, Sample

ATTACK_TYPE_OF_PREFIX = {
    "live": "",
    "replay": "replay",
    "paper": "print",
    "mask_half": "half_mask",
    "mask_silicone": "silicone_mask",
    "mask_trans": "transparent_mask",
    "mask_paper": "paper_mask",
    "mask_mann": "mannequin",
    "makeup_ob": "makeup_obfuscation",
    "makeup_im": "makeup_impersonation",
    "makeup_co": "makeup_cosmetic",
    "partial_funnyeye": "partial_funny_eye",
    "partial_paperglass": "partial_paper_glasses",
    "partial_eye": "partial_paper",
    "partial_mouth": "partial_paper",
}
NAME = rf"(?P<prefix>{'|'.join(ATTACK_TYPE_OF_PREFIX)})_\d+"


def read(delivery: Delivery) -> Iterator[Sample]:
    for file, name in delivery.files(rf"(?:live/(?P<side>train|test)/)?{NAME}", VIDEOS):
        attack_type = ATTACK_TYPE_OF_PREFIX[name["prefix"].lower()]
        yield Sample(
            {"color": file}, not attack_type, attack_type, split=SIDE_OF_WORD.get((name["side"] or "").lower(), "")
        )
