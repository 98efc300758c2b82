witness_add_layer(Verify USES IR Mangle SOURCES
  BodyChecks.cpp
  BodyReports.cpp
  CallChecks.cpp
  DataChecks.cpp
  DerivativeCheck.cpp
  DifferentiationChecks.cpp
  Lifetimes.cpp
  ModuleChecks.cpp
  Obligations.cpp
  OperandChecks.cpp
  Readings.cpp
  Unchecked.cpp
  Verifier.cpp
  WitnessChecks.cpp
)
