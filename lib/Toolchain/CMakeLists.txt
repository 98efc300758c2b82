# What is in the user's cache was made by this code, so a change to it must give a new cache.
set(patterns grammar/module.fbs)
foreach(layer Support IR Text Binary Toolchain)
  foreach(extension c cpp def h)
    list(APPEND patterns include/witness/${layer}/*.${extension} lib/${layer}/*.${extension})
  endforeach()
endforeach()
list(TRANSFORM patterns PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE inputs CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${patterns})
list(TRANSFORM inputs PREPEND ${PROJECT_SOURCE_DIR}/ OUTPUT_VARIABLE input_paths)
add_custom_command(
  OUTPUT Embedded.cpp
  COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR} "-Dinputs=${inputs}" -Doutput=Embedded.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Embed.cmake
  DEPENDS Embed.cmake ${input_paths}
  VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/Embedded.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON)

witness_add_layer(Toolchain USES Text Binary SOURCES
  BuildFolder.cpp
  BuildManifest.cpp
  CCaller.cpp
  CFunctions.cpp
  CLibraries.cpp
  CWrappers.cpp
  HarmlessCode.cpp
  Installation.cpp
  LibraryModules.cpp
  Objects.cpp
  PackagePlan.cpp
  Sources.cpp
  Subprocess.cpp
  SwiftCompiler.cpp
  TestProgram.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/Embedded.cpp
)
target_link_libraries(WitnessToolchain PRIVATE ${CMAKE_DL_LIBS})
