# A frontend that fetches the project, and builds its examples and a test of threads.

cmake_minimum_required(VERSION 3.24)
project(consumer LANGUAGES C CXX)

include(FetchContent)
FetchContent_Declare(Witness GIT_REPOSITORY ${WITNESS_URL} GIT_TAG main)
FetchContent_MakeAvailable(Witness)
add_subdirectory(${witness_SOURCE_DIR}/examples examples)

find_package(Threads REQUIRED)
add_executable(threads threads.cpp)
target_link_libraries(threads PRIVATE Witness::Frontend Witness::Harness Threads::Threads)
