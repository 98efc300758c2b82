cmake_minimum_required(VERSION 3.24)
project(witness-opt VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "A toolkit for Swift SIL differentiability witnesses")

option(WITNESS_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(WITNESS_BUILD_EXAMPLES "Build the examples and the API's benchmark" ${PROJECT_IS_TOP_LEVEL})
option(WITNESS_INSTALL "Generate the rules for installing and packaging" ${PROJECT_IS_TOP_LEVEL})
set(WITNESS_LAYERS "" CACHE STRING
    "The layers to build with those that they use, such as Text;Verify. Empty for all")
option(WITNESS_WERROR "Treat compiler warnings as errors" OFF)
option(WITNESS_STATIC_TOOL
       "Link Abseil and the C++ runtime into the tool, so that it starts faster" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/Targets.cmake)

add_subdirectory(lib)
if(TARGET Witness::Driver)
  add_subdirectory(tools/witness-opt)
endif()
if(WITNESS_BUILD_EXAMPLES AND TARGET Witness::CAPI)
  add_subdirectory(examples)
  add_subdirectory(tools/benchmarks/api-program)
endif()
if(WITNESS_INSTALL)
  include(cmake/Install.cmake)
endif()

if(WITNESS_BUILD_TESTS)
  enable_testing()
  add_subdirectory(test)
endif()
