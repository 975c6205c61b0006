add_library(checks INTERFACE)
