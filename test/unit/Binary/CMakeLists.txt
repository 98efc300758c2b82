witness_add_unit_test(Binary USES Text SOURCES StoredModuleTest.cpp)
