// Reads the keys of the standard library's witnesses from their symbols.

#include "witness/Link/Symbols.h"
#include "witness/Mangle/Queries.h"

using namespace witness;

namespace {
/// The Swift module that overloads a platform's C maths for other types.
struct Overlay {
  StringRef name;
  bool hasFloat80;
};
} // namespace

/// The table is made on Linux, so it names Glibc. These have the same source.
static constexpr Overlay otherOverlays[] = {{"Android", false},
                                            {"CRT", false},
                                            {"Darwin", true},
                                            {"Musl", true},
                                            {"WASILibc", false}};

/// Darwin also overloads these for Double, to call LLVM's intrinsics.
static constexpr StringRef darwinIntrinsics[] = {"cos",   "exp",  "exp2", "log",
                                                 "log10", "log2", "sin"};

/// What other platforms and releases call a function of Swift 6.3 on Linux.
static SmallVector<std::string> otherSymbolsOf(StringRef original,
                                               Demangler &demangler) {
  SmallVector<std::string> symbols;
  auto addIn = [&](StringRef module, const llvm::Twine &rest) {
    symbols.push_back(
        ("$s" + llvm::Twine(module.size()) + module + rest).str());
  };
  if (StringRef rest = original; rest.consume_front("$s5Glibc")) {
    for (const Overlay &overlay : otherOverlays)
      if (overlay.hasFloat80 || !rest.contains("s7Float80V"))
        addIn(overlay.name, rest);
  } else if (const mangle::Node *root = demangler.parse(original);
             root && getModuleName(*root) == "__C") {
    // Swift 6.0 calls a C function by its name in C.
    StringRef name = getBaseName(*root);
    symbols.push_back(name.str());
    if (llvm::is_contained(darwinIntrinsics, name))
      addIn("Darwin", llvm::Twine(name.size()) + name + "yS2dF");
  }
  return symbols;
}

static void addStandardWitnesses(Module &module) {
  Context &context = module.context;
  static constexpr const char *symbols[] = {
#define WITNESS(symbol) symbol,
#include "StandardWitnesses.def"
  };
  module.name = names::differentiationModule;
  Mangler mangler;
  Demangler demangler;
  for (const char *symbol : symbols) {
    absl::StatusOr<mangle::SymbolKey> read = mangler.readKey(symbol);
    if (!read.ok())
      continue;
    WitnessKey key = toWitnessKey(context, *read);
    Witness witness{.original = {key.original, context.getTuple({})},
                    .configuration = key.configuration,
                    .isDefinition = true};
    module.add(witness);
    for (const std::string &other : otherSymbolsOf(read->original, demangler)) {
      witness.original.name = context.getName(other);
      module.add(witness);
    }
  }
}

Provider &SearchPath::standardLibrary() {
  if (!standard) {
    addStandardWitnesses(standardModule.emplace(context));
    standard.emplace(*standardModule, "standard library");
  }
  return *standard;
}
