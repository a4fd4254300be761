"""Starting the ranks of a job: `python -m paddle.distributed.launch`."""
