// The spellings of linkages.

#include "witness/IR/Linkage.h"

using namespace witness;

static constexpr StringRef spellings[] = {"",
                                          "public",
                                          "non_abi",
                                          "package",
                                          "package_non_abi",
                                          "hidden",
                                          "shared",
                                          "private",
                                          "public_external",
                                          "package_external",
                                          "hidden_external",
                                          "shared_external",
                                          "private_external"};
static_assert(std::size(spellings) == size_t(lastLinkage) + 1);

StringRef witness::spell(Linkage linkage) { return spellings[size_t(linkage)]; }

std::optional<Linkage> witness::parseLinkage(StringRef spelling) {
  const StringRef *found = llvm::find(spellings, spelling);
  if (found == std::end(spellings))
    return std::nullopt;
  return Linkage(found - spellings);
}
