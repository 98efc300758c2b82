witness_add_unit_test(Verify USES Text SOURCES DominanceTest.cpp MutationTest.cpp TypeSystemTest.cpp)
