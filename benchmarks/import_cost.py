"""Print the seconds that importing a module takes, and the process's peak memory in bytes."""

import sys
import time


def peak_memory() -> int:
    """The most bytes that this process has had resident."""
    if sys.platform == "linux":  # there, ru_maxrss starts from the parent's peak
        with open("/proc/self/status") as status:
            return next(1024 * int(line.split()[1]) for line in status if line.startswith("VmHWM"))
    import resource

    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


if __name__ == "__main__":
    started = time.perf_counter()
    __import__(sys.argv[1])
    print(time.perf_counter() - started, peak_memory())
