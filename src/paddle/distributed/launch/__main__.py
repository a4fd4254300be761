from paddle.distributed.launch.main import launch

launch()
