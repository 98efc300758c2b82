add_executable(api-benchmark main.cpp workload.c)
target_link_libraries(api-benchmark PRIVATE Witness::Frontend Witness::CAPI)
set_target_properties(api-benchmark PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
