// The parts of an interpreter.

#ifndef WITNESS_LIB_EVAL_INTERPRETER_ENGINE_H
#define WITNESS_LIB_EVAL_INTERPRETER_ENGINE_H

#include "Marshaller.h"
#include "witness/Eval/LinkedProgram.h"

namespace witness {

struct Interpreter::Engine {
  Engine(eval::LinkedProgram &linked, CFunctions *cFunctions,
         const RunOptions &options)
      : specializer(linked, /*hasSources=*/cFunctions != nullptr),
        translator(specializer, cFunctions), machine(translator, options) {
    specializer.hasWholeLibrary = !linked.usesPrelude();
  }

  Specializer specializer;
  eval::Translator translator;
  eval::Machine machine;
  eval::TypeTable types{specializer, translator.layouts};
  eval::Marshaller marshaller{translator, machine, types};
  /// By a type and the name of a requirement.
  absl::node_hash_map<std::pair<const TypeInfo *, NameId>,
                      std::optional<Callable>>
      witnesses;
};

} // namespace witness

#endif // WITNESS_LIB_EVAL_INTERPRETER_ENGINE_H
