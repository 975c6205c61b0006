# No errno from sqrt or exp, so that loops over them can be vectorised.
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O3;-fno-math-errno>")

add_subdirectory(common)
add_subdirectory(dlrm)
