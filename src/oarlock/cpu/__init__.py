"""The CPU back end: LLVM code for loop programs, the kernel cache and the thread pool."""
