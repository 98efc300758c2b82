// A program together with the standard library that it runs on.

#ifndef WITNESS_EVAL_LINKEDPROGRAM_H
#define WITNESS_EVAL_LINKEDPROGRAM_H

#include "witness/Binary/Binary.h"
#include "witness/Toolchain/Toolchain.h"
#include "witness/Transform/Program.h"

#include <deque>

namespace witness::eval {

/// The library is the program's own modules if it has those, else the
/// toolchain's, else the prelude. Its functions are read when they are asked
/// for.
class LinkedProgram final : public Program {
public:
  /// The toolchain may be null.
  LinkedProgram(Program &program, Toolchain *toolchain);
  /// The same library for a fork of the program. `base` must outlive this.
  LinkedProgram(Program &fork, const LinkedProgram &base);

  std::optional<Provided<Function>> findFunction(NameId symbol,
                                                 const Module *client) override;
  std::optional<Provided<Global>> findGlobal(NameId symbol,
                                             const Module *client) override;
  std::optional<Provided<Witness>> findWitness(const WitnessKey &key,
                                               const Module *client) override;
  ArrayRef<const Module *> modules() override { return all; }
  TypeSystem &types() override { return program.types(); }

  /// The library's definitions of witnesses for an original.
  SmallVector<Provided<Witness>, 1> findLibraryWitnesses(NameId original);
  bool usesPrelude() const { return isOnPrelude; }
  /// Whether it has our stand-ins for bodies that the library's SIL lacks.
  bool isSupplement(const Module *module) const {
    return module && module == supplement;
  }

private:
  struct Part {
    /// Empty unless it is the toolchain's.
    std::string name;
    std::shared_ptr<llvm::MemoryBuffer> buffer;
    /// Stands for the part in lookups.
    std::shared_ptr<const Module> module;
    std::optional<StoredModule> stored;
    /// A body must be the same each time.
    absl::flat_hash_map<NameId, std::optional<Function>> functions;
    bool isRefilled = false;
  };

  void addEmbedded(StringRef name);
  Part *addFromToolchain(StringRef name, bool withTypes);
  bool finishPart(Part &part, StringRef name, bool withTypes);
  template <typename Read>
  auto read(Part &part, Read reader);
  std::optional<Provided<Function>> findInPart(Part &part, NameId symbol);
  Part *findOtherModule(NameId symbol);
  bool isPart(const Module *module) const;
  std::optional<Provided<Witness>> findInLibrary(const WitnessKey &key);

  Program &program;
  Toolchain *toolchain;
  const Module *supplement = nullptr;
  bool isOnPrelude = false;
  std::deque<Part> parts;
  /// The toolchain's other modules lend only their functions.
  std::deque<Part> others;
  std::vector<const Module *> all;
};

/// A module of lib/Eval/Library/Stored, by its name.
StringRef embeddedModule(StringRef name);

} // namespace witness::eval

#endif // WITNESS_EVAL_LINKEDPROGRAM_H
