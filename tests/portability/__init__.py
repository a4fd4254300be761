"""Generated kernels on other processors. Run `make portability`."""
