# All that heed needs to build and test, from conda-forge, without Debian or root:
#   micromamba create -f environment.yml && micromamba activate heed
name: heed
channels:
  - conda-forge
dependencies:
  - cxx-compiler
  - cmake
  - ninja
  - pkg-config
  - openblas=*=openmp*
  - libhwy
  - fmt
  - nlohmann_json
  - libsentencepiece
  - libutf8proc
  - zlib
  - libarchive
  - tomlplusplus
  - pcre2
  - libedit
  - libiconv
  - cli11
  - catch2
  - curl
  - python
