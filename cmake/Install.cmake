# The CMake package, the pkg-config files, the manuals and the archives.

include(CMakePackageConfigHelpers)

get_property(layers GLOBAL PROPERTY WITNESS_BUILT_LAYERS)
set(static_layers ${layers})
list(REMOVE_ITEM static_layers CAPI)
if(TARGET Witness::Runtime)
  list(APPEND layers Runtime)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/Witness)
configure_package_config_file(cmake/WitnessConfig.cmake.in WitnessConfig.cmake
                              INSTALL_DESTINATION ${package_dir} NO_SET_AND_CHECK_MACRO)
write_basic_package_version_file(WitnessConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/WitnessConfig.cmake
              ${PROJECT_BINARY_DIR}/WitnessConfigVersion.cmake DESTINATION ${package_dir})
install(EXPORT WitnessTargets NAMESPACE Witness:: DESTINATION ${package_dir})

# Paths are relative to the file, so that an unpacked archive works anywhere.
function(witness_install_pkgconfig pc_name pc_requires pc_cflags pc_libs)
  file(RELATIVE_PATH pc_to_prefix ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_PREFIX})
  file(RELATIVE_PATH pc_libdir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_LIBDIR})
  file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_PREFIX} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
  configure_file(cmake/witness.pc.in ${pc_name}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${pc_name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

if(TARGET Witness::CAPI OR TARGET Witness::Runtime)
  install(EXPORT WitnessSharedTargets NAMESPACE Witness:: DESTINATION ${package_dir})
endif()
if(TARGET Witness::CAPI)
  witness_install_pkgconfig(witness "" "" -lwitness)
endif()

set(archives ${static_layers})
list(REVERSE archives)
list(JOIN archives " -lWitness" archives)
list(JOIN LLVM_INCLUDE_DIRS " -isystem " llvm_includes)
witness_install_pkgconfig(witness-cxx "absl_flat_hash_map absl_flat_hash_set absl_statusor"
  "-isystem ${llvm_includes}"
  "-lWitness${archives} -L${LLVM_LIBRARY_DIR} -lLLVMSupport -lLLVMDemangle -pthread")

configure_file(docs/witness-opt.1.in witness-opt.1 @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/witness-opt.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES LICENSE TYPE DOC)
install(DIRECTORY docs/ TYPE DOC FILES_MATCHING PATTERN *.md)
install(DIRECTORY examples grammar TYPE DOC USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  find_program(WITNESS_SHLIBDEPS dpkg-shlibdeps)
  if(WITNESS_SHLIBDEPS)
    list(APPEND CPACK_GENERATOR DEB)
  endif()
  set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
  set(CPACK_PACKAGE_CONTACT "The witness-opt authors")
  set(CPACK_PACKAGE_DESCRIPTION "The witness-opt tool, and its C++ and C libraries.")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  set(CPACK_DEBIAN_PACKAGE_SUGGESTS "llvm-${LLVM_VERSION_MAJOR}-dev, libzstd-dev, libabsl-dev")
  include(CPack)
endif()
