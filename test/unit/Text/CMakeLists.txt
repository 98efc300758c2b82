witness_add_unit_test(Text SOURCES ParserTest.cpp)
