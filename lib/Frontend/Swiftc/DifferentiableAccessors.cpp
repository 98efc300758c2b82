// A protocol's properties and subscripts are printed without `@differentiable`,
// so its tables would have more entries than it has requirements. The entries
// show the attributes: `#Curve.subscript!getter.vjp.US`.

#include "Rewrites.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypePrinter.h"
#include "witness/IR/TypeSystem/TypeCatalog.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using namespace witness;

namespace {
struct AccessorDerivative {
  friend bool operator==(const AccessorDerivative &,
                         const AccessorDerivative &) = default;

  bool isSetter;
  /// Over the new value, the indices and `self`.
  StringRef mask;
  /// Those of the indices, as MemberText::parameterTypes.
  std::string indexTypes;
};

/// By `Protocol.member`, in the order of the tables.
using AccessorDerivatives = llvm::StringMap<SmallVector<AccessorDerivative, 1>>;
} // namespace

/// From `<Self> (Self) -> (NEW VALUE, INDICES...) -> RESULT`.
static std::string indexTypesOf(const Context &context, TypeId type,
                                bool isSetter) {
  std::string types;
  if (type && context[type].is(TypeKind::Generic))
    type = context[type][1];
  if (!type || !context[type].is(TypeKind::Function))
    return types;
  TypeNode method = context[context[type][0]];
  if (method.is(TypeKind::Function) && method.numChildren >= 2U + isSetter)
    for (TypeId parameter : method.children().drop_front(2 + isSetter))
      types += spell(context, parameter) + ',';
  return types;
}

static void noteDerivative(const Context &context, const PhraseView &phrase,
                           AccessorDerivatives &derivatives) {
  if (!phrase.member())
    return;
  auto [name, kind] = context[phrase.member()].split('!');
  bool isSetter = kind.consume_front("setter.");
  if (!(isSetter || kind.consume_front("getter.")) ||
      !(kind.consume_front("jvp.") || kind.consume_front("vjp.")))
    return;
  AccessorDerivative derivative{
      isSetter, kind.split('.').first,
      indexTypesOf(context, phrase.formalType(), isSetter)};
  auto [protocol, member] = name.rsplit('.');
  SmallVectorImpl<AccessorDerivative> &known =
      derivatives[(protocol.substr(protocol.rfind('.') + 1) + "." +
                   unquoted(member))
                      .str()];
  if (!llvm::is_contained(known, derivative))
    known.push_back(derivative);
}

static std::string spellAttribute(StringRef mask) {
  SmallVector<std::string> parameters;
  if (mask.ends_with("S"))
    parameters.push_back("self");
  for (size_t index = 0; index + 1 < mask.size(); ++index)
    if (mask[index] == 'S')
      parameters.push_back(llvm::utostr(index));
  return "@differentiable(reverse, wrt: (" + llvm::join(parameters, ", ") +
         ")) ";
}

static void addAttributes(Context &context, Declaration &member,
                          ArrayRef<AccessorDerivative> derivatives,
                          bool isOverloaded) {
  std::string indexTypes = MemberText(context, member).parameterTypes();
  // Tables list the last attribute first.
  for (const AccessorDerivative &derivative : llvm::reverse(derivatives)) {
    if (isOverloaded && derivative.indexTypes != indexTypes)
      continue;
    // The attributes go before `mutating` or `nonmutating`.
    StringRef rest = accessorsOf(MemberText(context, member).rest).substr(1);
    for (StringRef start = rest.ltrim(); !(rest = rest.ltrim()).empty();) {
      StringRef word = takeUntil(rest, " \n");
      if (word == (derivative.isSetter ? "set" : "get")) {
        replaceText(context, member, start.take_front(0),
                    spellAttribute(derivative.mask));
        break;
      }
      if (!word.ends_with("mutating"))
        start = rest.ltrim();
    }
  }
}

void witness::restoreDifferentiableAccessors(ModuleDraft &draft) {
  Context &context = draft.context;
  AccessorDerivatives derivatives;
  for (const Table &table : draft.all<Table>())
    for (const Table::Entry &entry : table.entries)
      noteDerivative(context, context.view(entry.phrase), derivatives);
  draft.editPhrases([&](Phrase phrase) {
    noteDerivative(context, context.view(phrase), derivatives);
    return phrase;
  });
  if (derivatives.empty())
    return;

  draft.editDeclarations(
      [&](Declaration &member, ModuleDraft::Containers containers) {
        const Declaration *protocol =
            containers.empty() ? nullptr : containers.back();
        MemberText text(context, member);
        if (!protocol || protocol->kind != DeclarationKind::Protocol ||
            !protocol->name || !text.isStorage() ||
            text.rest.contains("@differentiable"))
          return true;
        size_t numOverloads =
            llvm::count_if(protocol->members, [&](const Declaration &other) {
              return MemberText(context, other).name == text.name;
            });
        addAttributes(
            context, member,
            derivatives[(context[protocol->name] + "." + text.name).str()],
            numOverloads > 1);
        return true;
      });
}
