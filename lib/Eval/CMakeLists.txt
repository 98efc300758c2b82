set(stored Swift _Differentiation Glibc Foundation Supplement)
list(TRANSFORM stored REPLACE ".+" "${CMAKE_CURRENT_SOURCE_DIR}/Library/Stored/\\0.wmod")
add_custom_command(
  OUTPUT EmbeddedModules.cpp
  COMMAND ${CMAKE_COMMAND} "-Dinputs=${stored}" -Doutput=EmbeddedModules.cpp
          -P ${CMAKE_CURRENT_SOURCE_DIR}/Library/Embed.cmake
  DEPENDS Library/Embed.cmake ${stored}
  VERBATIM)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/EmbeddedModules.cpp PROPERTIES
                            SKIP_UNITY_BUILD_INCLUSION ON COMPILE_OPTIONS -Wno-overlength-strings)

witness_add_layer(Eval USES Transform Toolchain Verify SOURCES
  Contexts/Engines.cpp
  Contexts/ExecutionContext.cpp
  Contexts/Operations.cpp
  Emitter/Addresses.cpp
  Emitter/Emitter.cpp
  Emitter/Data.cpp
  Gradcheck/Chart.cpp
  Gradcheck/Contract.cpp
  Gradcheck/Differences.cpp
  Gradcheck/GradientCheck.cpp
  Gradcheck/Initializers.cpp
  Gradcheck/Point.cpp
  Gradcheck/PointCheck.cpp
  Gradcheck/Sampler.cpp
  Gradcheck/Simplification.cpp
  Gradcheck/Slopes.cpp
  Gradcheck/Steering.cpp
  Gradcheck/Trial.cpp
  Gradcheck/WitnessChecker.cpp
  Interpreter/Derivative.cpp
  Interpreter/Dictionaries.cpp
  Interpreter/GenericArguments.cpp
  Interpreter/Interpreter.cpp
  Interpreter/Leaves.cpp
  Interpreter/Marshaller.cpp
  Interpreter/Move.cpp
  Interpreter/RuntimeValue.cpp
  Interpreter/SampleFunctions.cpp
  Interpreter/TypeTable.cpp
  Library/LinkedProgram.cpp
  Machine/Execute.cpp
  Machine/Floats.cpp
  Machine/Machine.cpp
  Machine/Memory.cpp
  Machine/References.cpp
  Numbers/Builtins.cpp
  Numbers/Partials.cpp
  Numbers/Primitives.cpp
  Numbers/Scalar.cpp
  Translator/Aggregates.cpp
  Translator/Arithmetic.cpp
  Translator/BodyFacts.cpp
  Translator/Builtins.cpp
  Translator/Calls.cpp
  Translator/Casts.cpp
  Translator/ControlFlow.cpp
  Translator/Destructors.cpp
  Translator/Existentials.cpp
  Translator/ForeignCalls.cpp
  Translator/Globals.cpp
  Translator/KeyPaths.cpp
  Translator/NoDerivative.cpp
  Translator/Objects.cpp
  Translator/RuntimeFunctions.cpp
  Translator/Translator.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/EmbeddedModules.cpp
)
