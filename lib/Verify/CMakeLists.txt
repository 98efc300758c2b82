witness_add_layer(Verify USES IR Mangle SOURCES
  BodyChecks.cpp
  CallTypes.cpp
  DerivativeCheck.cpp
  DifferentiationTypes.cpp
  Dominators.cpp
  InstructionTypes.cpp
  ModuleChecks.cpp
  Reading.cpp
  Unchecked.cpp
  Verifier.cpp
  WitnessChecks.cpp
)
