"""The segmentation task of the PASCAL Visual Object Classes challenge of 2012."""

from __future__ import annotations

from typing import Any

from paddle.vision.datasets._published import Published, Transform

_ARCHIVE = (
    "https://dataset.bj.bcebos.com/voc/VOCtrainval_11-May-2012.tar",
    "6cd6e144f989b92b3379bac3b3de84fd",
)
_ROOT = "VOCdevkit/VOC2012"
_MODES = {"train": "trainval", "test": "train", "valid": "val"}


class VOC2012(Published):
    """An item is a photograph and an image of its pixels' classes, which is not transformed.

    As in Paddle, "train" is the challenge's trainval set and "test" its train set: they overlap.
    """

    NAME = "voc2012"

    def __init__(
        self,
        data_file: str | None = None,
        mode: str = "train",
        transform: Transform = None,
        download: bool = True,
        backend: str | None = None,
    ) -> None:
        super().__init__(mode, _MODES, transform, backend)
        self.flag = _MODES[self.mode]
        self.data_file = self._file("data_file", data_file, download, *_ARCHIVE)
        listing = f"{_ROOT}/ImageSets/Segmentation/{self.flag}.txt"
        found = self._members(self.data_file, listing.__eq__)
        with self._reading(self.data_file):
            names = found[listing].decode().split()
        self.data = [f"{_ROOT}/JPEGImages/{name}.jpg" for name in names]
        self.labels = [f"{_ROOT}/SegmentationClass/{name}.png" for name in names]
        wanted = {*self.data, *self.labels}
        self._files = self._members(self.data_file, wanted.__contains__)
        if missing := wanted - self._files.keys():
            raise ValueError(f"{self._name}: {self.data_file} lacks {min(missing)}")

    def __getitem__(self, idx: int) -> tuple[Any, Any]:
        image, classes = (self._decoded(self._files[n[idx]]) for n in (self.data, self.labels))
        if self.backend == "cv2":
            classes = classes.astype(self.dtype)
        return self._finished(image), classes

    def __len__(self) -> int:
        return len(self.data)
