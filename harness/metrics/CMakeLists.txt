add_library(metrics INTERFACE)
