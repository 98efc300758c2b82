witness_add_unit_test(IR SOURCES ContextTest.cpp OpcodeTest.cpp SharingTest.cpp TextBufferTest.cpp)
