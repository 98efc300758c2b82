witness_add_unit_test(Frontend USES Harness SOURCES DifferentiateTest.cpp MinimizeTest.cpp ModuleEditorTest.cpp OutputTest.cpp)
# The pass API, as it is reached through witness/Witness.h.
witness_add_unit_test(Frontend NAME Pass USES Harness SOURCES
  ClonerTest.cpp
  ControlFlowTest.cpp
  SymbolUsesTest.cpp
  TypedBodyTest.cpp
)
