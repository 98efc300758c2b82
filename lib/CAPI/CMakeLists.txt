witness_add_layer(CAPI SHARED USES Frontend Eval Report Lower Harness SOURCES
  Body.cpp
  Core.cpp
  Execution.cpp
  Function.cpp
  Gradcheck.cpp
  Lookup.cpp
  Lower.cpp
  Module.cpp
  Types.cpp
)
target_compile_definitions(WitnessCAPI PRIVATE WITNESS_VERSION="${PROJECT_VERSION}")
# Before 1.0, each minor release may change the ABI.
set_target_properties(WitnessCAPI PROPERTIES
  OUTPUT_NAME witness LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})

# Nothing of LLVM is exported, so that a process may hold another LLVM too.
if(APPLE)
  target_link_options(WitnessCAPI PRIVATE LINKER:-exported_symbol,_witness*,-dead_strip)
else()
  set(exports ${CMAKE_CURRENT_SOURCE_DIR}/exports.map)
  target_link_options(WitnessCAPI PRIVATE LINKER:--version-script=${exports},--as-needed,--gc-sections)
  set_property(TARGET WitnessCAPI APPEND PROPERTY LINK_DEPENDS ${exports})
endif()

if(WITNESS_INSTALL)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/witness-c TYPE INCLUDE)
endif()
