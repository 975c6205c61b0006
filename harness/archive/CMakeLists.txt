mlbench_find_library(libarchive REQUIRED HEADER archive.h LIBRARIES archive)
mlbench_find_library(nettle REQUIRED HEADER nettle/sha2.h LIBRARIES nettle)
mlbench_find_library(re2 REQUIRED HEADER re2/re2.h LIBRARIES re2)

# The shared libarchive brings a dozen libraries to mlbench's start. Of the static one, where there
# is one, the linker can keep only tar and gzip.
include(CheckCSourceCompiles)
find_library(static_archive_LIBRARY libarchive.a)
set(CMAKE_REQUIRED_LIBRARIES ${static_archive_LIBRARY} ZLIB::ZLIB -Wl,--gc-sections)
if(static_archive_LIBRARY)
  check_c_source_compiles("#include <archive.h>
    int main(void) {
      return archive_write_set_format_gnutar(archive_write_new()) +
             archive_read_support_format_tar(archive_read_new());
    }" MLBENCH_STATIC_LIBARCHIVE)
endif()
if(MLBENCH_STATIC_LIBARCHIVE)
  set_target_properties(external::libarchive
    PROPERTIES INTERFACE_LINK_LIBRARIES "${CMAKE_REQUIRED_LIBRARIES}")
endif()

mlbench_library(archive SOURCES listing.cc pack.cc secrets.cc tar.cc unpack.cc USES job support)
target_link_libraries(archive PRIVATE external::libarchive external::nettle external::re2)
