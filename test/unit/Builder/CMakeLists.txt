# What the builder makes is judged by the layers that read and check it.
witness_add_unit_test(Harness NAME Builder SOURCES
  FunctionBuilderTest.cpp
  ModuleBuilderTest.cpp
)
witness_add_unit_test(IR NAME BuilderMisuse SOURCES MisuseTest.cpp)
