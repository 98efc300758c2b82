witness_add_unit_test(CAPI SOURCES CAPITest.cpp)
