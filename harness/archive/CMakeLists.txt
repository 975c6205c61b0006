add_library(archive INTERFACE)
