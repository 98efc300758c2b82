witness_add_unit_test(Mangle SOURCES
  DemanglerTest.cpp
  FilterTest.cpp
  ManglerTest.cpp
  QueriesTest.cpp
)
