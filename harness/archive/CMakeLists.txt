# Shared, libarchive would bring a dozen libraries to mlbench's start. Of the static one we get only
# tar and gzip.
find_library(archive_LIBRARY NAMES libarchive.a archive)
mlbench_find_library(libarchive REQUIRED HEADER archive.h LIBRARIES archive)
mlbench_find_library(nettle REQUIRED HEADER nettle/sha2.h LIBRARIES nettle)
mlbench_find_library(re2 REQUIRED HEADER re2/re2.h LIBRARIES re2)

mlbench_library(archive SOURCES listing.cc pack.cc secrets.cc tar.cc unpack.cc USES job support)
target_link_libraries(archive PRIVATE external::libarchive external::nettle external::re2 ZLIB::ZLIB)
