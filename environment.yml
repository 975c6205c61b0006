# All that mlbench and its unit tests need, for a host where you have no root. tools/quickstart makes
# it in .conda/; docs/install.md says how to add CUDA.
name: mlbench
channels: [conda-forge, nodefaults]
dependencies:
  # The newest that both CUDA 12 and 13 accept. It builds for the C library of this host or an older one.
  - gcc =14
  - gxx =14
  - ccache
  - cmake >=3.23
  - ninja

  - cli11
  - fmt
  - libarchive
  - libcurl
  - libsqlite
  - liburing
  - nettle
  - nlohmann_json
  - onednn =*=omp* # The other builds would not share our OpenMP threads.
  - openmpi
  - prometheus-cpp
  - re2
  - yaml-cpp
  - zlib

  - gmock
  - gtest
