# What `cpack` makes: a Debian package of all that is installed.
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "halostep developers")
set(CPACK_PACKAGE_DESCRIPTION "halostep compiles the equations of a deck to CUDA or C, and runs them on all the
GPUs or cores of a machine. This package has the command, the C library and its
header, the models and the examples. A run on a GPU also needs NVIDIA's driver,
and NVRTC from CUDA 12 or 13.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON) # which also has ldconfig run
# What is used but not linked: a run on the CPU compiles its passes, and liblzf is loaded for a file that needs it.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc | clang, libc6-dev | libc-dev")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS liblzf1)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS bash-completion)
include(CPack)
