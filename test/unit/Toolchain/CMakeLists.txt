witness_add_unit_test(Toolchain SOURCES CFunctionsTest.cpp LibraryTest.cpp)
target_compile_definitions(ToolchainTests PRIVATE WITNESS_LLVM_TOOLS="${LLVM_TOOLS_BINARY_DIR}")
