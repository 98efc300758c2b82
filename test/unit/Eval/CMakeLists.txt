witness_add_unit_test(Eval USES Text SOURCES
  InterpreterTest.cpp
  TablesTest.cpp
)
