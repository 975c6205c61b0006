mlbench_library(dlrm_data
  SOURCES bags.cc batch_stream.cc criteo.cc criteo_text.cc find_source.cc id_dictionary.cc
          input_file.cc metadata.cc npy.cc open.cc open_binary.cc raw_file.cc sok_split.cc source.cc
          stored_arrays.cc synthetic.cc text_fields.cc text_file.cc text_layout.cc text_parser.cc
          torchrec.cc views.cc zip_directory.cc
  USES dlrm_model support)
# These run once, and take far longer to optimise than to compile.
set_source_files_properties(find_source.cc metadata.cc PROPERTIES COMPILE_OPTIONS -O0)

mlbench_test(dlrm_data_test
  SOURCES batch_stream_test.cc criteo_text_test.cc raw_file_test.cc synthetic_test.cc
  USES dlrm_data)
