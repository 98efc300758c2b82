witness_add_unit_test(Link SOURCES
  SearchPathTest.cpp
  SymbolsTest.cpp
)
