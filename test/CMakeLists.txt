find_package(GTest REQUIRED CONFIG)
find_package(Python3 REQUIRED COMPONENTS Interpreter)

foreach(layer IR Text Verify Binary Harness Mangle Link Eval Builder Frontend CAPI Execution Lower
              Report Toolchain)
  if(TARGET Witness::${layer} OR NOT EXISTS ${PROJECT_SOURCE_DIR}/lib/${layer})
    add_subdirectory(unit/${layer})
  endif()
endforeach()

# The rest needs every layer.
if(WITNESS_LAYERS)
  return()
endif()

set(sanitized OFF)
if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
  set(sanitized ON)
endif()

# Distributions put lit in three different places.
find_program(WITNESS_LIT NAMES lit lit.py llvm-lit REQUIRED
             HINTS ${LLVM_TOOLS_BINARY_DIR} ${LLVM_INSTALL_PREFIX}/build/utils/lit)
add_test(NAME lit COMMAND Python3::Interpreter ${WITNESS_LIT} --succinct --verbose --show-unsupported
         --param tool=$<TARGET_FILE:witness-opt> --param llvm=${LLVM_TOOLS_BINARY_DIR}
         --param flatc=$<TARGET_FILE:flatbuffers::flatc> --param sanitized=${sanitized}
         --param output=${CMAKE_CURRENT_BINARY_DIR}/lit ${CMAKE_CURRENT_SOURCE_DIR}/lit)

if(TARGET native-c)
  add_test(NAME native-example COMMAND native-c)
  set_property(TEST native-example PROPERTY ENVIRONMENT_MODIFICATION
               PATH=path_list_prepend:${LLVM_TOOLS_BINARY_DIR}
               PATH=path_list_prepend:$<TARGET_FILE_DIR:witness-opt>)
endif()

# swiftc takes most of its time, and gains nothing from the sanitizers.
if(NOT sanitized)
  add_test(NAME difftest COMMAND Python3::Interpreter ${PROJECT_SOURCE_DIR}/tools/difftest
           --tool $<TARGET_FILE:witness-opt> --count 50)
  set_tests_properties(difftest PROPERTIES SKIP_RETURN_CODE 77
                       ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${LLVM_TOOLS_BINARY_DIR})
endif()

add_subdirectory(fuzz)
add_subdirectory(mutation)

# A program from outside could not link instrumented libraries.
if(WITNESS_INSTALL AND CMAKE_SYSTEM_NAME STREQUAL Linux AND NOT sanitized)
  add_subdirectory(install)
endif()
