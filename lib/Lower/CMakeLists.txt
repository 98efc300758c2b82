add_custom_command(
  OUTPUT RuntimeSource.cpp
  COMMAND ${CMAKE_COMMAND} -Droot=${PROJECT_SOURCE_DIR} -Doutput=RuntimeSource.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/EmbedRuntime.cmake
  DEPENDS EmbedRuntime.cmake ${PROJECT_SOURCE_DIR}/lib/Runtime/Runtime.c
          ${PROJECT_SOURCE_DIR}/include/witness/Runtime/Runtime.h
          ${PROJECT_SOURCE_DIR}/include/witness/Runtime/Runtime.def
  VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/RuntimeSource.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON)

witness_add_layer(Lower USES IR Mangle Text Transform Eval Link Optimize SOURCES
  Access.cpp
  Boundary.cpp
  Builtins.cpp
  CInterface.cpp
  Calls.cpp
  Descriptors.cpp
  ExternalCalls.cpp
  FunctionLowering.cpp
  Globals.cpp
  IRWriter.cpp
  Leaves.cpp
  ModuleLowering.cpp
  Objects.cpp
  ScalarBuiltins.cpp
  SwiftInterface.cpp
  Tables.cpp
  ValueWriter.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/RuntimeSource.cpp
)
