// swiftc gives two kinds of exported data another symbol when it reads them
// from SIL. A global with the same contents exports the right one.

#include "Rewrites.h"
#include "witness/IR/TypePrinter.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Link/References.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Mangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "witness/Text/Parser.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

static bool addGlobal(ModuleDraft &draft, const std::string &text) {
  Diagnostics diagnostics;
  ParsedModule parsed = parseModule(
      draft.context, llvm::MemoryBuffer::getMemBufferCopy(text, "<for swiftc>"),
      diagnostics);
  if (diagnostics.hasErrors())
    return false;
  llvm::append_range(draft.entities, parsed.module->globals());
  return true;
}

/// The mask of results in a witness's symbol does not count `inout Int`, but
/// SIL's parser does; and a signature of only `some P` parameters is printed as
/// nothing. Gives the symbol in these cases, and otherwise nothing.
static std::string findMisreadSymbol(const Context &context,
                                     const Witness &witness, Mangler &mangler) {
  std::optional<FunctionType> original =
      FunctionType::decode(context, witness.original.type);
  if (!original || !witness.jvp || !witness.vjp ||
      witness.configuration.kind != DifferentiabilityKind::Reverse)
    return "";
  absl::StatusOr<mangle::SymbolKey> key =
      mangler.readKey(context[witness.vjp.name]);
  if (!key.ok() ||
      (key->results.size() >= semanticResults(context, *original).size() &&
       (!key->signature || witness.configuration.signature)))
    return "";
  key->kind = mangle::AutoDiffKind::ReverseWitness;
  return mangler.mangle(*key).value_or("");
}

void witness::exportWitnesses(ModuleDraft &draft) {
  Context &context = draft.context;
  Mangler mangler;
  for (size_t position = 0, end = draft.entities.size(); position < end;
       ++position) {
    const auto *found = std::get_if<Witness>(&draft.entities[position]);
    if (!found || !isExported(found->effectiveLinkage()))
      continue;
    Witness witness = *found;
    std::string symbol = findMisreadSymbol(context, witness, mangler);
    if (symbol.empty() ||
        !addGlobal(draft, llvm::formatv("sil_global [let] [asmname \"{0}\"] "
                                        "@witness_{0} : $({2}, {4}) = {{\n"
                                        "  %0 = function_ref @{1} : ${2}\n"
                                        "  %1 = function_ref @{3} : ${4}\n"
                                        "  %initval = tuple (%0, %1)\n}\n",
                                        symbol, context[witness.jvp.name],
                                        spell(context, witness.jvp.type),
                                        context[witness.vjp.name],
                                        spell(context, witness.vjp.type))))
      continue;
    witness.linkage = Linkage::Hidden;
    witness.isSerialized = false;
    draft.entities[position] = witness;
  }
}

/// `.Type.subscript`, from `.Type.subscript(_:)`.
static StringRef withoutLabels(StringRef name) { return name.split('(').first; }

/// The descriptor's symbol, if this is that of a getter.
static std::string descriptorOf(StringRef getter) {
  bool isStatic = getter.consume_back("Z");
  if (!getter.ends_with("vg") && !getter.ends_with("ig"))
    return "";
  return (getter.drop_back() + (isStatic ? "pZMV" : "pMV")).str();
}

/// `sil_property #Curve.subscript ()` does not say which overload it is for,
/// and swiftc takes the first; and a property that was opaque now has another
/// type. Such a descriptor is a word that holds zero.
void witness::exportPropertyDescriptors(ModuleDraft &draft) {
  Context &context = draft.context;
  llvm::StringMap<unsigned> numOverloads;
  draft.editDeclarations(
      [&](Declaration &declaration, ModuleDraft::Containers containers) {
        if (MemberText(context, declaration).isStorage())
          ++numOverloads[withoutLabels(
              qualifiedNameOf(context, declaration, containers))];
        return true;
      });
  llvm::StringSet<> wereOpaque, ambiguous;
  Demangler demangler;
  for (const Function &function : draft.all<Function>())
    if (const mangle::Node *symbol = demangler.parse(context[function.name]);
        symbol && isOpaqueStorage(*symbol))
      wereOpaque.insert(withoutLabels(qualifiedNameOf(*symbol)));
  llvm::erase_if(draft.entities, [&](const Entity &entity) {
    const auto *table = std::get_if<Table>(&entity);
    if (!table || table->kind != TableKind::Property)
      return false;
    PhraseView header = context.view(table->header);
    if (!header.member() || !header.shape.text.ends_with("()"))
      return false;
    std::string name = "." + context[header.member()].str();
    llvm::erase(name, '`');
    if (numOverloads.lookup(name) < 2 && !wereOpaque.contains(name))
      return false;
    ambiguous.insert(name);
    return true;
  });
  if (ambiguous.empty())
    return;

  std::string text;
  for (const Function &function : draft.all<Function>()) {
    std::string descriptor = descriptorOf(context[function.name]);
    const mangle::Node *symbol = demangler.parse(context[function.name]);
    if (function.body && isExported(function.effectiveLinkage()) && symbol &&
        !descriptor.empty() &&
        ambiguous.contains(withoutLabels(qualifiedNameOf(*symbol))))
      text += "sil_global [let] @" + descriptor +
              " : $Builtin.Int32 = {\n"
              "  %initval = integer_literal $Builtin.Int32, 0\n}\n";
  }
  addGlobal(draft, text);
}
