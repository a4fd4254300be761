"""PaddleOCR and its networks on Oarlock, held against PaddlePaddle: `make interop-ocr`."""
