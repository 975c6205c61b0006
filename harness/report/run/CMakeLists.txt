add_library(run_report INTERFACE)
