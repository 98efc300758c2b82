witness_add_unit_test(Verify USES Text SOURCES
  BodyMutationTest.cpp
  DominanceTest.cpp
  LifetimesTest.cpp
  MutationTest.cpp
  TypeSystemTest.cpp
)
