mlbench_library(config
  SOURCES campaign.cc catalog.cc check_keys.cc combinations.cc config_script.cc derived_defaults.cc
          document.cc json_schema.cc likely_mistakes.cc origin.cc recorded_references.cc
          references.cc relative_paths.cc resolve.cc schema.cc script_layers.cc search_path.cc
          settings.cc telemetry_keys.cc vendor_variables.cc yaml.cc yaml_slips.cc
  USES launchers telemetry support)
target_link_libraries(config PRIVATE yaml-cpp::yaml-cpp)

mlbench_test(config_test SOURCES resolve_test.cc schema_test.cc yaml_test.cc USES config)
if(TARGET config_test)
  target_compile_definitions(config_test PRIVATE MLBENCH_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endif()
