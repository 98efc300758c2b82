witness_add_unit_test(Lower USES Text Runtime SOURCES NativeTest.cpp)
if(TARGET LowerTests)
  target_compile_definitions(LowerTests PRIVATE
    WITNESS_LLC="${LLVM_TOOLS_BINARY_DIR}/llc" WITNESS_CC="${CMAKE_C_COMPILER}")
  target_link_libraries(LowerTests PRIVATE ${CMAKE_DL_LIBS})
  # What the tests compile finds the runtime in the test program.
  set_target_properties(LowerTests PROPERTIES ENABLE_EXPORTS ON)
endif()
