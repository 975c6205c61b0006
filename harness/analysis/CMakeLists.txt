add_library(analysis INTERFACE)
