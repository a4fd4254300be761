"""Small helpers: names, nests of lists and dicts, versions and DLPack."""
