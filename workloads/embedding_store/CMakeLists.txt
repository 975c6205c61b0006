mlbench_library(embedding_store
  SOURCES block_pool.cc dram_guard.cc dram_memory.cc key_index.cc memory_storage.cc row_store.cc
          settings.cc
  USES support)
foreach(library LIBPMEM MEMKIND LIBURING)
  target_compile_definitions(embedding_store PUBLIC MLBENCH_HAVE_${library}=${MLBENCH_HAVE_${library}})
endforeach()
