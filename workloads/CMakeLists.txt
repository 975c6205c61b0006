# No errno from sqrt or exp, so that loops over them can be vectorised.
add_compile_options("$<$<AND:$<COMPILE_LANGUAGE:CXX>,$<CONFIG:Release>>:-O3;-fno-math-errno>")

add_subdirectory(common)
add_subdirectory(comm)
add_subdirectory(embedding_store)
add_subdirectory(dlrm)
add_subdirectory(inventory)
add_subdirectory(node)
add_subdirectory(probe)
add_subdirectory(sdpa)
