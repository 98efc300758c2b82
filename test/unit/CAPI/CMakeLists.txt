witness_add_unit_test(CAPI SOURCES BodyTest.cpp CAPITest.cpp GradcheckTest.cpp)
