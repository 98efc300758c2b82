add_executable(witness-opt main.cpp)
witness_configure_target(witness-opt)
target_link_libraries(witness-opt PRIVATE Witness::Driver)
set_target_properties(witness-opt PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

if(NOT APPLE)
  target_link_options(witness-opt PRIVATE LINKER:--as-needed,--gc-sections)
  if(WITNESS_STATIC_TOOL)
    target_link_options(witness-opt PRIVATE -static-libstdc++ -static-libgcc)
  endif()
endif()

install(TARGETS witness-opt)
