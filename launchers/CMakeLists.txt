mlbench_library(launchers
  SOURCES container.cc hostlist.cc launcher.cc local.cc slurm.cc slurm_adapter_client.cc
          slurm_command_client.cc slurm_options.cc slurm_time.cc
  USES support)

if(MLBENCH_HAVE_SLURM)
  mlbench_program(mlbench-slurm SOURCES slurm_adapter.cc USES support external::slurm ${CMAKE_DL_LIBS})
endif()

mlbench_test(launchers_test
  SOURCES container_test.cc hostlist_test.cc launcher_test.cc slurm_time_test.cc USES launchers)
