"""File formats: bytes to arrays and back. A reader's memory stays proportional to its file."""
