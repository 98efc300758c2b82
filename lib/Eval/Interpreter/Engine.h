// The parts of an interpreter.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_ENGINE_H
#define WITNESS_LIB_EVAL_INTERPRETER_ENGINE_H

#include "../Library/LinkedProgram.h"
#include "Marshaller.h"

namespace witness {

struct Interpreter::Engine {
  /// `library` is the toolchain, or the linked program to share it with.
  template <typename Library>
  Engine(Program &program, const Library &library, CFunctions *cFunctions,
         const RunOptions &options)
      : cFunctions(cFunctions), linked(program, library),
        machine(translator, options) {
    specializer.hasWholeLibrary = !linked.usesPrelude();
  }

  CFunctions *cFunctions;
  eval::LinkedProgram linked;
  Specializer specializer{linked, /*hasSources=*/cFunctions != nullptr};
  eval::Translator translator{specializer, cFunctions};
  eval::Machine machine;
  eval::TypeTable types{specializer, translator.layouts};
  eval::Marshaller marshaller{translator, machine, types};
  /// The `move(by:)` of each type, if it has one with a body.
  absl::node_hash_map<const TypeInfo *, std::optional<Callable>> moves;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_INTERPRETER_ENGINE_H
