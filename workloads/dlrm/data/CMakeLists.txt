mlbench_library(dlrm_data SOURCES batch_stream.cc criteo_text.cc open.cc raw_file.cc synthetic.cc
                USES dlrm_model support)

mlbench_test(dlrm_data_test
  SOURCES batch_stream_test.cc criteo_text_test.cc raw_file_test.cc synthetic_test.cc
  USES dlrm_data)
