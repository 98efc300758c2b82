// Where specialization finds functions, witnesses and types.

#ifndef WITNESS_TRANSFORM_PROGRAM_H
#define WITNESS_TRANSFORM_PROGRAM_H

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

  /// The same program for another thread, which works in an extension of the
  /// context. Null if lookups cannot leave the context as it is.
  virtual std::unique_ptr<Program> fork(Context & /*extension*/) {
    return nullptr;
  }

  Context &context;
};

/// Whether a witness has a key, however either is spelled. `types` is called
/// only if they are spelled differently.
bool hasKey(Context &context, function_ref<TypeSystem &()> types,
            const Witness &witness, const WitnessKey &key);

/// Modules in memory. They may gain functions and witnesses while this lives.
class ModuleList final : public Program {
public:
  ModuleList(Context &context, ArrayRef<const Module *> modules)
      : Program(context), all(modules), indices(modules.size()) {}

  std::optional<Provided<Function>> findFunction(NameId symbol,
                                                 const Module *client) override;
  std::optional<Provided<Global>> findGlobal(NameId symbol,
                                             const Module *client) override;
  std::optional<Provided<Witness>> findWitness(const WitnessKey &key,
                                               const Module *client) override;
  ArrayRef<const Module *> modules() override { return all; }
  TypeSystem &types() override {
    return typeSystem ? *typeSystem : typeSystem.emplace(context, all);
  }
  std::unique_ptr<Program> fork(Context &extension) override {
    return std::make_unique<ModuleList>(extension, all);
  }

private:
  /// A module's own index would make types in the module's context.
  struct WitnessIndex {
    absl::flat_hash_map<std::tuple<NameId, IndexSubsetId, IndexSubsetId>,
                        SmallVector<WitnessId, 1>>
        byIndices;
    uint32_t size = 0;
  };

  SmallVector<const Module *> all;
  std::vector<WitnessIndex> indices;
  std::optional<TypeSystem> typeSystem;
};

} // namespace witness

#endif // WITNESS_TRANSFORM_PROGRAM_H
