// Where the interpreter finds functions, witnesses and types.

#ifndef WITNESS_EVAL_PROGRAM_H
#define WITNESS_EVAL_PROGRAM_H

#include "witness/IR/TypeSystem/TypeSystem.h"

namespace witness {

/// An item, and the module from which the names in it are looked up.
template <typename T>
struct Provided {
  const T *operator->() const { return &item; }

  T item;
  const Module *module = nullptr;
};

/// A set of modules. Lookups prefer a definition to a declaration, and that of
/// the `client` to another's. The client is one of `modules()`, or null.
class Program {
public:
  explicit Program(Context &context) : context(context) {}
  virtual ~Program() = default;

  virtual std::optional<Provided<Function>>
  findFunction(NameId symbol, const Module *client) = 0;
  virtual std::optional<Provided<Global>> findGlobal(NameId symbol,
                                                     const Module *client) = 0;
  virtual std::optional<Provided<Witness>>
  findWitness(const WitnessKey &key, const Module *client) = 0;

  /// They need hold only their declarations and tables.
  virtual ArrayRef<const Module *> modules() = 0;
  virtual TypeSystem &types() = 0;

  Context &context;
};

/// Modules in memory. They may gain functions and witnesses while this lives.
class ModuleList final : public Program {
public:
  ModuleList(Context &context, ArrayRef<const Module *> modules)
      : Program(context), all(modules), typeSystem(context, modules) {}

  std::optional<Provided<Function>> findFunction(NameId symbol,
                                                 const Module *client) override;
  std::optional<Provided<Global>> findGlobal(NameId symbol,
                                             const Module *client) override;
  std::optional<Provided<Witness>> findWitness(const WitnessKey &key,
                                               const Module *client) override;
  ArrayRef<const Module *> modules() override { return all; }
  TypeSystem &types() override { return typeSystem; }

private:
  SmallVector<const Module *> all;
  TypeSystem typeSystem;
};

} // namespace witness

#endif // WITNESS_EVAL_PROGRAM_H
