mlbench_library(results_db SOURCES database.cc schema.cc sqlite.cc USES support SQLite3::SQLite3)

mlbench_test(results_db_test SOURCES database_test.cc USES results_db)
