# Plain C without dependencies, unlike the layers: it goes into users' programs.
add_library(WitnessRuntime STATIC Runtime.c)
add_library(Witness::Runtime ALIAS WitnessRuntime)
set_target_properties(WitnessRuntime PROPERTIES
  EXPORT_NAME Runtime OUTPUT_NAME witness-rt ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
  C_STANDARD 11 POSITION_INDEPENDENT_CODE ON)
target_compile_options(WitnessRuntime PRIVATE -Wall -Wextra $<$<BOOL:${WITNESS_WERROR}>:-Werror>)
target_include_directories(WitnessRuntime PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                 $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)

if(WITNESS_INSTALL)
  install(TARGETS WitnessRuntime EXPORT WitnessSharedTargets)
  install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/witness/Runtime
          DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/witness)
endif()
