// Resolves the names of one body's values, or those of its blocks.

#ifndef WITNESS_LIB_TEXT_LOCALSCOPE_H
#define WITNESS_LIB_TEXT_LOCALSCOPE_H

#include "absl/container/flat_hash_map.h"
#include "witness/IR/Body.h"

namespace witness {

class LocalScope {
public:
  struct Definition {
    uint32_t index;
    Location location;
  };

  /// A use that came before its definition.
  struct ForwardUse {
    LocalName name;
    uint32_t operand;
    Location location;
  };

  const Definition *find(LocalName name) const {
    if (!isDense(name))
      return findOther(name);
    return name.number() < numbered.size() &&
                   numbered[name.number()].location > bodyStart
               ? &numbered[name.number()]
               : nullptr;
  }

  /// The name must not be defined yet.
  void define(LocalName name, Definition definition) {
    if (isDense(name) && name.number() < numbered.size())
      numbered[name.number()] = definition;
    else
      defineOther(name, definition);
  }

  /// Forgets all names. Each body starts after the last.
  void startBody(Location start) {
    bodyStart = start;
    forwardUses.clear();
    if (!others.empty())
      others = {};
  }

  SmallVector<ForwardUse, 0> forwardUses;

private:
  /// The compiler counts from zero, so its names index a vector. With only the
  /// hash table, 10,000 witnesses take 5% longer from text to text.
  static bool isDense(LocalName name) {
    return name.isNumber() && name.number() < (1U << 20);
  }

  LLVM_ATTRIBUTE_NOINLINE const Definition *findOther(LocalName name) const {
    auto found = others.find(name.key());
    return found == others.end() ? nullptr : &found->second;
  }

  LLVM_ATTRIBUTE_NOINLINE void defineOther(LocalName name,
                                           Definition definition) {
    if (!isDense(name)) {
      others.emplace(name.key(), definition);
      return;
    }
    numbered.resize(name.number() + 1, {0, Location(0)});
    numbered.back() = definition;
  }

  Location bodyStart{0};
  /// What was defined before `bodyStart` does not count.
  std::vector<Definition> numbered;
  absl::flat_hash_map<uint32_t, Definition> others;
};

} // namespace witness

#endif // WITNESS_LIB_TEXT_LOCALSCOPE_H
