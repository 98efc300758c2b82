witness_add_unit_test(Harness SOURCES PropertyTest.cpp SmallStackTest.cpp ThreadsTest.cpp)
