# Builds in the project, or on its own against an installed package:
#
#   cmake -S examples -B build -DCMAKE_PREFIX_PATH=PREFIX && cmake --build build

cmake_minimum_required(VERSION 3.24)
project(witness-examples LANGUAGES C CXX)

if(NOT TARGET Witness::Frontend)
  find_package(Witness 0.1 REQUIRED COMPONENTS Frontend CAPI)
endif()

add_executable(frontend-cxx frontend.cpp)
target_link_libraries(frontend-cxx PRIVATE Witness::Frontend)

add_executable(pass-cxx pass.cpp)
target_link_libraries(pass-cxx PRIVATE Witness::Frontend)

add_executable(frontend-c frontend.c)
target_link_libraries(frontend-c PRIVATE Witness::CAPI)
set_target_properties(frontend-c PROPERTIES C_STANDARD 99 C_EXTENSIONS OFF)

if(TARGET Witness::Runtime)
  add_executable(native-c native.c)
  target_link_libraries(native-c PRIVATE Witness::CAPI Witness::Runtime ${CMAKE_DL_LIBS} m)
  # The code that it compiles and loads finds the runtime in the program.
  set_target_properties(native-c PROPERTIES C_STANDARD 99 ENABLE_EXPORTS ON)
endif()
