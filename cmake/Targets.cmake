# How libraries, programs and tests are declared. Each takes SOURCES and USES.

function(mlbench_library name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_library(${name} STATIC ${ARG_SOURCES})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARG_USES})
endfunction()

# The commands and the programs that they start are installed; benchmarks and tests are not.
function(mlbench_program name)
  cmake_parse_arguments(ARG "" "" "SOURCES;USES" ${ARGN})
  add_executable(${name} ${ARG_SOURCES})
  target_link_libraries(${name} PRIVATE ${ARG_USES})
  if(name MATCHES "^(mlbench(-|$)|find_runtime$)")
    install(TARGETS ${name} DESTINATION bin COMPONENT mlbench)
  endif()
endfunction()

# With RANKS, the test runs under mpirun once for each count. GPU tests land in tests/gpu, from
# where tools/bundle takes them.
function(mlbench_test name)
  if(NOT MLBENCH_TESTS)
    return()
  endif()
  cmake_parse_arguments(ARG "GPU" "" "SOURCES;USES;RANKS" ${ARGN})
  mlbench_program(${name} SOURCES ${ARG_SOURCES} USES ${ARG_USES} GTest::gmock)
  set(folder ${PROJECT_BINARY_DIR}/tests)
  if(ARG_GPU)
    string(APPEND folder /gpu)
  endif()
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${folder})
  # Tests take longer to optimise than to run.
  target_compile_options(${name} PRIVATE $<$<COMPILE_LANGUAGE:CXX>:-O0>)

  if(ARG_RANKS)
    target_link_libraries(${name} PRIVATE mpi_test_main)
    foreach(ranks IN LISTS ARG_RANKS)
      add_test(NAME ${name}_${ranks}_ranks
               COMMAND ${PROJECT_SOURCE_DIR}/tests/mpirun-loopback ${ranks} $<TARGET_FILE:${name}>)
      list(APPEND tests ${name}_${ranks}_ranks)
    endforeach()
  else()
    target_link_libraries(${name} PRIVATE GTest::gtest_main)
    add_test(NAME ${name} COMMAND ${name})
    set(tests ${name})
  endif()
  set_tests_properties(${tests} PROPERTIES TIMEOUT 600)
  if(ARG_GPU)
    set_tests_properties(${tests} PROPERTIES SKIP_REGULAR_EXPRESSION "no CUDA device")
  endif()
endfunction()
