# The project as others get it: installed, packed, fetched, and in part.

function(witness_add_install_test name)
  add_test(NAME ${name} COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check.py ${name}
           --build=${PROJECT_BINARY_DIR} --cmake=${CMAKE_COMMAND}
           --cc=${CMAKE_C_COMPILER} --cxx=${CMAKE_CXX_COMPILER}
           --launcher=${CMAKE_CXX_COMPILER_LAUNCHER} --llvm=${LLVM_DIR})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 77 LABELS "${ARGN}")
endfunction()

witness_add_install_test(installed)
witness_add_install_test(packages)
witness_add_install_test(headers)
witness_add_install_test(layers)
witness_add_install_test(fetched slow)
witness_add_install_test(core slow)
# These write the same manifest into the build folder.
set_tests_properties(installed packages headers PROPERTIES RESOURCE_LOCK install)
