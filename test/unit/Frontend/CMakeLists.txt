witness_add_unit_test(Frontend USES Harness SOURCES ModuleEditorTest.cpp OutputTest.cpp)
