"""The folders for building C++ extensions, which Oarlock has no interface for."""


def get_include() -> str:
    raise NotImplementedError("get_include: Oarlock has no C++ headers")


def get_lib() -> str:
    raise NotImplementedError("get_lib: Oarlock has no C++ library")
