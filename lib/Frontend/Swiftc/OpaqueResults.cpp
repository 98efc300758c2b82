// swiftc learns what `some P` stands for from a body, and SIL prints none. So
// such a function gets a body that gives it away, and SIL types name the
// underlying type. Accessors cannot have bodies in SIL, so a property or a
// subscript is declared with that type instead.

#include "Rewrites.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "witness/Text/Parser.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SmallString.h"
#include "llvm/ADT/StringMap.h"

#include <deque>

using namespace witness;

namespace {
/// What one `@_opaqueReturnTypeOf("symbol", n) __<ARGUMENTS>` stands for.
struct Underlying {
  /// Canonical, in the scope of the function that returns it.
  TypeId lowered;
  TypeId scope;
};

class OpaqueResults {
public:
  OpaqueResults(ModuleDraft &draft, TypedModule &typed)
      : draft(draft), context(draft.context), typed(typed) {}

  void run();

private:
  bool isOpaque(TypeId type) const {
    return context[type].is(Modifier::OpaqueResult);
  }
  bool showsAllInstances(TypeId opaque, const Function &user,
                         TypeId scope) const;
  void learn(TypeId declared, TypeId actual, const Function &user,
             TypeId scope = {});
  void learnFrom(const Function &function);
  TypeId toFormal(TypeId lowered);
  TypeId reveal(TypeId type, TypeLevel level, unsigned depth = 0);
  TypeId revealOpaque(TypeId type, TypeLevel level, unsigned depth);
  void indexDeclarations();
  TypeId fillIn(TypeId written, ArrayRef<NameId> &opaques);
  bool mend(Declaration &declaration, ModuleDraft::Containers containers);

  ModuleDraft &draft;
  Context &context;
  TypedModule &typed;
  /// By the attribute, in the order of the module.
  llvm::MapVector<uint32_t, Underlying> known;
  absl::flat_hash_map<std::pair<TypeId, TypeLevel>, TypeId> revealed;
  /// For each qualified name, the attributes of each of its overloads.
  llvm::StringMap<std::deque<SmallVector<NameId, 1>>> byDeclaration;
  /// The attributes whose declarations now have the underlying types.
  absl::flat_hash_set<NameId> undeclared;
};
} // namespace

/// `@_opaqueReturnTypeOf("symbol", n)` gives the symbol and `, n)`.
static std::pair<StringRef, StringRef>
splitOpaqueAttribute(StringRef attribute) {
  return attribute.split('"').second.split('"');
}

/// Whether the function is the declaration of that symbol, or its getter.
static bool isOrGets(StringRef function, StringRef declaration) {
  if (function == declaration)
    return true;
  if (function.consume_back("Z") != declaration.consume_back("Z"))
    return false;
  return function.consume_back("g") && declaration.consume_back("p") &&
         function == declaration;
}

/// A specialization shows only one. The function that returns the type shows
/// all, even if its extension fixes arguments, as `where Element == Int` does.
bool OpaqueResults::showsAllInstances(TypeId opaque, const Function &user,
                                      TypeId scope) const {
  TypeNode node = context[opaque];
  if (isOrGets(context[user.name],
               splitOpaqueAttribute(context[node.name()]).first))
    return true;
  Signature signature = Signature::decode(context, context.canonical(scope));
  for (auto [position, argument] : llvm::enumerate(context[node[0]].children()))
    if (!context[argument].is(TypeKind::Parameter) ||
        signature.positionOf(context[argument].parameter()) != position)
      return false;
  return context[node[0]].numChildren == signature.numParameters();
}

void OpaqueResults::learn(TypeId declared, TypeId actual, const Function &user,
                          TypeId scope) {
  if (!declared || !actual || declared == actual ||
      !context[declared].has(HasOpaque))
    return;
  TypeNode node = context[declared], other = context[actual];
  if (isOpaque(declared)) {
    if (showsAllInstances(declared, user, scope))
      known.insert({node.payload, {actual, scope}});
  } else if (node.kind == other.kind && node.numChildren == other.numChildren) {
    for (auto [a, b] : llvm::zip(node.children(), other.children()))
      learn(a, b, user, scope);
  }
}

/// Inside a function, its results have their underlying types. So have the
/// globals that it refers to.
void OpaqueResults::learnFrom(const Function &function) {
  const Body &record = *function.body;
  for (const Instruction &instruction : record.instructions) {
    if (instruction.opcode != Opcode::GlobalAddr)
      continue;
    PhraseView phrase = context.view(record, instruction);
    if (GlobalId global = typed.module.findGlobal(phrase.symbol()))
      learn(context.getAddress(context.canonical(typed.module[global].type)),
            context.canonical(phrase.annotationOf(0)), function);
  }

  TypeId type = context.canonical(function.type);
  std::optional<FunctionType> decoded = FunctionType::decode(context, type);
  if (!context[type].has(HasOpaque) || !decoded ||
      !decoded->applySubstitutions(context))
    return;
  CallTypes call = CallTypes::of(context, *decoded);
  TypeId scope = signatureOf(context, function.type);
  for (auto [passed, argument] :
       llvm::zip(call.arguments, record.argumentsOf(record.blocks.front())))
    learn(passed.type, context.canonical(argument.type, scope), function,
          scope);
  TypedBody body;
  typed.decode(function, body);
  for (const Op &op : body.ops())
    if (op.is(OpKind::Return))
      learn(call.result, typed.rules.asWritten(op.operand(0).type), function,
            scope);
}

TypeId OpaqueResults::toFormal(TypeId lowered) {
  TypeNode node = context[lowered];
  if (!node.has(HasLowering))
    return lowered;
  if (node.is(Modifier::Thick) || node.is(Modifier::Thin))
    return node[0];
  std::optional<FunctionType> function = FunctionType::decode(context, lowered);
  if (!function || !function->applySubstitutions(context)) {
    TypeId formal = rewriteChildren(
        context, lowered, [&](TypeId child) { return toFormal(child); });
    return formal ? formal : lowered;
  }

  uint32_t effects =
      function->hasAnyOf(context, Modifier::Async) ? uint32_t(IsAsync) : 0;
  SmallVector<TypeId> results;
  for (TypeId entry : function->results) {
    Slot slot = Slot::decode(context, entry);
    if (slot.role == Slot::Role::Error)
      effects |= Throws;
    else
      results.push_back(toFormal(slot.type));
  }
  SmallVector<TypeId> children = {
      results.size() == 1 ? results.front() : context.getTuple(results), {}};
  for (TypeId entry : function->parameters) {
    Slot slot = Slot::decode(context, entry);
    children.push_back(context.getModified(
        slot.isInout() ? Modifier::FormalInout : Modifier::None,
        toFormal(slot.type)));
  }
  return context.getType(TypeKind::Function, effects, children);
}

TypeId OpaqueResults::revealOpaque(TypeId type, TypeLevel level,
                                   unsigned depth) {
  const auto *entry = known.find(context[type].payload);
  if (entry == known.end())
    return type;
  auto [lowered, scope] = entry->second;
  TypeId underlying = substitute(
      context, level == TypeLevel::Formal ? toFormal(lowered) : lowered,
      Signature::decode(context, context.canonical(scope)),
      context[context[type][0]].children());
  return underlying ? reveal(underlying, level, depth + 1) : type;
}

TypeId OpaqueResults::reveal(TypeId type, TypeLevel level, unsigned depth) {
  if (!type || !context[type].has(HasOpaque) || depth > limits::typeDepth)
    return type;
  // The entry also ends the recursion of a type that stands for itself.
  if (auto [entry, isNew] = revealed.try_emplace({type, level}, type); !isNew)
    return entry->second;
  TypeNode node = context[type];
  TypeId result;
  if (isOpaque(type)) {
    result = revealOpaque(type, level, depth);
  } else {
    bool keepsLevel =
        !node.is(TypeKind::List) && !node.is(TypeKind::Metatype) &&
        !node.is(TypeKind::Member) &&
        (!node.is(TypeKind::Named) || context[node.name()] == "Optional");
    SmallVector<TypeId> children(node.children());
    for (TypeId &child : children)
      child = reveal(child, keepsLevel ? level : TypeLevel::Formal, depth + 1);
    result = context.getType(node.kind, node.payload, children);
  }
  return revealed[{type, level}] =
             context[result].exceedsLimits() ? type : result;
}

void OpaqueResults::indexDeclarations() {
  llvm::MapVector<StringRef, SmallVector<NameId, 1>> bySymbol;
  for (auto [attribute, underlying] : known) {
    auto [symbol, rest] = splitOpaqueAttribute(context[NameId(attribute)]);
    SmallVector<NameId, 1> &opaques = bySymbol[symbol];
    uint16_t index = 0;
    if (rest.trim(", )").getAsInteger(10, index))
      continue;
    opaques.resize(std::max<size_t>(opaques.size(), index + 1));
    opaques[index] = NameId(attribute);
  }
  Demangler demangler;
  for (auto &[symbol, opaques] : bySymbol)
    if (const mangle::Node *node = demangler.parse(symbol))
      byDeclaration[qualifiedNameOf(*node)].push_back(opaques);
}

/// Replaces each `some P` by the next of `opaques`. None if one is missing.
TypeId OpaqueResults::fillIn(TypeId written, ArrayRef<NameId> &opaques) {
  if (!context[written].is(Modifier::Some))
    return rewriteChildren(
        context, written, [&](TypeId child) { return fillIn(child, opaques); });
  if (opaques.empty() || !opaques.front())
    return {};
  auto [lowered, scope] = known.lookup(opaques.front().index);
  opaques = opaques.drop_front();
  TypeId formal = reveal(toFormal(lowered), TypeLevel::Formal);
  return scope ? nameParameters(context, formal, scope) : formal;
}

bool OpaqueResults::mend(Declaration &declaration,
                         ModuleDraft::Containers containers) {
  MemberText member(context, declaration);
  StringRef rest = member.rest, accessors = accessorsOf(rest);
  rest = rest.drop_back(accessors.size());
  StringRef result = rest.split(member.keyword == "var" ? ":" : "->")
                         .second.split(" where ")
                         .first.trim();
  if (member.keyword.empty() || !result.contains("some ") ||
      accessors.contains("return "))
    return true;
  Diagnostics ignored;
  TypeId written = parseType(context, result, ignored);
  if (!written || !context[written].has(HasOpaque))
    return true;

  // The optimizer has removed a function that nothing calls.
  auto &overloads =
      byDeclaration[qualifiedNameOf(context, declaration, containers)];
  if (overloads.empty())
    return declaration.has(IsStored);
  SmallVector<NameId, 1> attributes = std::move(overloads.front());
  overloads.pop_front();
  ArrayRef<NameId> opaques = attributes;
  TypeId underlying = fillIn(written, opaques);
  if (!underlying)
    return true;
  if (!member.isStorage()) {
    replaceText(context, declaration, accessors,
                " { return Swift.Optional<" + spell(context, underlying) +
                    ">.none! }");
    return true;
  }
  replaceText(context, declaration, result, spell(context, underlying));
  if (declaration.kind == DeclarationKind::Variable)
    declaration.type = underlying;
  undeclared.insert(attributes.begin(), attributes.end());
  return true;
}

void OpaqueResults::run() {
  for (const Function &function : typed.module.functions())
    if (function.body && !function.body->blocks.empty())
      learnFrom(function);
  indexDeclarations();
  draft.editDeclarations(
      [&](Declaration &declaration, ModuleDraft::Containers containers) {
        return mend(declaration, containers);
      });

  // A conformance must keep those opaque types that its witnesses still have.
  TypeRewriter revealUndeclared(context, [&](TypeId type) {
    return isOpaque(type) && undeclared.contains(context[type].name())
               ? reveal(type, TypeLevel::Formal)
               : type;
  });
  draft.editTypes([&](TypeId type, TypeLevel level, const Symbol *owner) {
    return owner || level == TypeLevel::Lowered ? reveal(type, level)
                                                : revealUndeclared(type);
  });
  draft.editDeclarations([&](Declaration &alias, auto) {
    TypeId target = revealUndeclared(alias.type);
    if (alias.kind == DeclarationKind::TypeAlias && target != alias.type) {
      StringRef text = context[alias.text];
      takeUntil(text, "=");
      replaceText(context, alias, text, "= " + spell(context, target));
      alias.type = target;
    }
    return true;
  });
}

bool witness::isOpaqueStorage(const mangle::Node &symbol) {
  const mangle::Node *entity = symbol.isEntity() ? getEntity(symbol) : nullptr;
  llvm::SmallString<64> type;
  bool isOpaque = false;
  if (entity && entity->child(3) &&
      (entity->kind == mangle::NodeKind::Variable ||
       entity->kind == mangle::NodeKind::Subscript) &&
      mangle::appendText(*entity->child(3), mangle::Wording::Types, type))
    forEachWord(type, [&](StringRef word) { isOpaque |= word == "some"; });
  return isOpaque;
}

void witness::revealOpaqueResults(ModuleDraft &draft, TypedModule &typed) {
  OpaqueResults(draft, typed).run();
}
