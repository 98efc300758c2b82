witness_add_unit_test(Report SOURCES FormatsTest.cpp)
