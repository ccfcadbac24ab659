# Someone else's project, which test_installed.py builds against an installed halostep.
cmake_minimum_required(VERSION 4.4)
project(outside LANGUAGES C)

find_package(halostep 0.1 REQUIRED)
add_executable(host host.c)
target_link_libraries(host PRIVATE halostep::halostep)
