witness_add_unit_test(Eval NAME Execution USES Text SOURCES ExecutionTest.cpp)
witness_add_unit_test(CAPI NAME ExecutionC SOURCES ExecutionCTest.cpp)
