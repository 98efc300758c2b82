// Keeps functions that do not verify from running, so that the rest can.

#ifndef WITNESS_LIB_DRIVER_GRADCHECK_QUARANTINE_H
#define WITNESS_LIB_DRIVER_GRADCHECK_QUARANTINE_H

#include "witness/Report/Finding.h"
#include "witness/Support/Diagnostics.h"
#include "llvm/ADT/DenseSet.h"

namespace witness {

/// A program in which the faulty functions have no body.
class Quarantine final : public Program {
public:
  explicit Quarantine(Program &base) : Program(base.context), base(base) {}

  /// Takes in the functions that have errors, and makes those errors warnings.
  /// Does nothing and returns false if some error is not confined to a
  /// function.
  bool admit(Diagnostics &diagnostics);
  bool empty() const { return faulty.empty(); }

  /// Says so where a witness was skipped for want of a faulty function.
  void explain(llvm::MutableArrayRef<Finding> findings) const;

  std::optional<Provided<Function>> findFunction(NameId symbol,
                                                 const Module *client) override;
  std::optional<Provided<Global>> findGlobal(NameId symbol,
                                             const Module *client) override {
    return base.findGlobal(symbol, client);
  }
  std::optional<Provided<Witness>> findWitness(const WitnessKey &key,
                                               const Module *client) override {
    return base.findWitness(key, client);
  }
  ArrayRef<const Module *> modules() override { return base.modules(); }
  TypeSystem &types() override { return base.types(); }
  std::unique_ptr<Program> fork(Context &extension) override;

private:
  Program &base;
  /// A fork owns its base.
  std::unique_ptr<Program> owned;
  llvm::DenseSet<uint32_t> faulty;
};

} // namespace witness

#endif // WITNESS_LIB_DRIVER_GRADCHECK_QUARANTINE_H
