# For find_package(halostep). The library's own dependencies are all private, so none need be found.
include("${CMAKE_CURRENT_LIST_DIR}/halostep-targets.cmake")
