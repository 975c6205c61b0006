# CPack reads this once for each kind of package. A .deb depends on its libraries; a tarball has them.

list(GET CPACK_INSTALL_CMAKE_PROJECTS 0 build)
set(CPACK_INSTALL_CMAKE_PROJECTS ${build} mlbench mlbench /)
if(NOT CPACK_GENERATOR STREQUAL "DEB")
  list(APPEND CPACK_INSTALL_CMAKE_PROJECTS ${build} mlbench libraries /)
endif()
