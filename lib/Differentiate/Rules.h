// The derivatives that calls use in place of a function's body.

#ifndef WITNESS_LIB_DIFFERENTIATE_RULES_H
#define WITNESS_LIB_DIFFERENTIATE_RULES_H

#include "Linear.h"
#include "witness/Eval/LinkedProgram.h"

namespace witness::ad {

/// Whether a derivative only traps.
bool isStub(Program &program, const Provided<Witness> &witness,
            DerivativeKind kind);
/// Whether someone wrote it, and it does more than trap.
bool isHandWritten(Program &program, const Provided<Witness> &witness,
                   DerivativeKind kind);

struct Rule {
  bool has(DerivativeKind kind) const {
    return bool(derivatives[size_t(kind)].name) || isBundle;
  }

  Configuration configuration;
  /// As a call names each, if there is one.
  std::array<FunctionName, 2> derivatives;
  /// The callee is a `@differentiable` function, which has its own.
  bool isBundle = false;
  /// The generic arguments of the derivatives.
  SmallVector<TypeId, 2> arguments;
};

class Rules {
public:
  Rules(eval::LinkedProgram &program, opt::Types &types);

  bool hasHandWritten(NameId original) const {
    return handWritten.contains(original);
  }
  /// The narrowest whose parameters include the varied ones, and whose results
  /// are all that have shadows. With `hasBody`, only one that someone wrote.
  std::optional<Rule> find(const Node &call, const Implementation *callee,
                           bool hasBody, ArrayRef<uint32_t> varied,
                           Shadows &shadows);
  Rule ruleOf(const Provided<Witness> &witness, ArrayRef<TypeId> arguments,
              bool isHandWrittenOnly);

private:
  void addRequirements(const Node &call, SmallVectorImpl<Rule> &rules);
  void addWitnesses(const Implementation &callee, bool hasBody,
                    SmallVectorImpl<Rule> &rules);

  eval::LinkedProgram &program;
  opt::Types &types;
  Context &context = types.context;
  /// Those of the modules that are not the library.
  absl::flat_hash_map<NameId, SmallVector<Provided<Witness>, 1>> witnesses;
  absl::flat_hash_set<NameId> handWritten;
};

} // namespace witness::ad

#endif // WITNESS_LIB_DIFFERENTIATE_RULES_H
