// Converts between the IR's keys and those of the mangler.

#include "witness/Link/Symbols.h"
#include "witness/IR/FunctionType.h"
#include "witness/IR/Signature.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Mangle/Queries.h"

using namespace witness;
using mangle::AutoDiffKind;
using mangle::SymbolKey;
using mangle::SymbolRequirement;
using mangle::SymbolSignature;
using mangle::SymbolType;
using RequirementKind = SymbolRequirement::Kind;

/// In the order of DifferentiabilityKind.
static constexpr AutoDiffKind witnessKinds[] = {
    AutoDiffKind::ReverseWitness, AutoDiffKind::ForwardWitness,
    AutoDiffKind::NormalWitness, AutoDiffKind::LinearWitness};

//===----------------------------------------------------------------------===//
// From symbols
//===----------------------------------------------------------------------===//

static TypeId toType(Context &context, const SymbolType &type) {
  if (type.kind == SymbolType::Kind::GenericParameter)
    return context.getParameter({type.depth, type.index});
  SmallVector<TypeId, 4> children;
  for (const SymbolType &part :
       llvm::concat<const SymbolType>(type.parent, type.arguments)) {
    children.push_back(toType(context, part));
    if (!part.label.empty())
      children.back() = context.getType(
          TypeKind::Labeled, context.getName(part.label), children.back());
  }
  if (type.kind == SymbolType::Kind::Tuple)
    return context.getTuple(children);
  return context.getType(type.parent.empty() ? TypeKind::Named
                                             : TypeKind::Member,
                         context.getName(type.name), children);
}

static TypeId toSignature(Context &context, const SymbolSignature &signature) {
  Signature result;
  absl::flat_hash_map<TypeId, Modifier> markers;
  for (const SymbolRequirement &requirement : signature.requirements) {
    TypeId subject = toType(context, requirement.subject);
    auto add = [&](TypeKind kind, TypeId right) {
      result.requirements.push_back(context.getType(kind, {subject, right}));
    };
    auto inverse = [&](StringRef name) {
      return context.getType(TypeKind::Inverse,
                             context.getNamed(context.getName(name)));
    };
    switch (requirement.kind) {
    case RequirementKind::Conformance:
    case RequirementKind::Superclass:
      add(TypeKind::Conformance, toType(context, requirement.constraint));
      break;
    case RequirementKind::SameType:
      add(TypeKind::SameType, toType(context, requirement.constraint));
      break;
    case RequirementKind::AnyObject:
      add(TypeKind::Conformance, context.getNamed(names::anyObject));
      break;
    case RequirementKind::NotCopyable:
      add(TypeKind::Conformance, inverse("Copyable"));
      break;
    case RequirementKind::NotEscapable:
      add(TypeKind::Conformance, inverse("Escapable"));
      break;
    case RequirementKind::Pack:
      markers[subject] = Modifier::Each;
      break;
    case RequirementKind::Value:
      markers[subject] = Modifier::Let;
      break;
    case RequirementKind::SameShape: // It takes no part in differentiation.
      break;
    }
  }
  for (auto [depth, count] : llvm::enumerate(signature.parameterCounts)) {
    SmallVector<TypeId, 4> parameters;
    for (uint32_t index = 0; index < count; ++index) {
      TypeId parameter = context.getParameter({uint32_t(depth), index});
      parameters.push_back(
          markers.contains(parameter)
              ? context.getModified(markers[parameter], parameter)
              : parameter);
    }
    result.parameterLists.push_back(context.getList(parameters));
  }
  return result.encode(context);
}

WitnessKey witness::toWitnessKey(Context &context, const SymbolKey &key) {
  auto toSubset = [&](const llvm::SmallBitVector &mask) {
    return context.getIndexSubset(SmallVector<uint32_t>(mask.set_bits()));
  };
  const AutoDiffKind *kind = llvm::find(witnessKinds, key.kind);
  return {context.getName(key.original),
          {isWitness(key.kind) ? DifferentiabilityKind(kind - witnessKinds)
                               : DifferentiabilityKind::Reverse,
           toSubset(key.parameters), toSubset(key.results),
           key.signature ? toSignature(context, *key.signature) : TypeId()}};
}

//===----------------------------------------------------------------------===//
// To symbols
//===----------------------------------------------------------------------===//

void SymbolNamer::addMentions(NameId symbol, Mentions &mentions) {
  const mangle::Node *root = demangler.parse(path.context[symbol]);
  if (!root)
    return;
  for (const SymbolType &type : collectNominalTypes(*root))
    if (auto [entry, isNew] =
            mentions.try_emplace(toType(path.context, type), type);
        !isNew && entry->second != type)
      entry->second.reset();
}

const SymbolNamer::Mentions &SymbolNamer::mentionsIn(Provider &provider) {
  auto [entry, isNew] = mentionsByProvider.try_emplace(&provider);
  if (isNew)
    for (const Function &function : provider.typeInformation().functions())
      addMentions(function.name, entry->second);
  return entry->second;
}

/// Remembers the first fact that is missing, and goes on without it.
class SymbolNamer::SignatureConverter {
public:
  SignatureConverter(SymbolNamer &namer, Provider &owner, NameId original)
      : namer(namer), owner(owner), context(owner.context),
        types(namer.path.typeSystem()) {
    namer.addMentions(original, inOriginal);
  }

  SymbolSignature convertSignature(TypeId written);

  absl::Status status;

private:
  SymbolType lack(const char *format, TypeId type) {
    status.Update(absl::FailedPreconditionError(
        llvm::formatv(format, spell(context, type)).str()));
    return {};
  }
  SymbolRequirement convertRequirement(TypeNode requirement);
  SymbolType convertType(TypeId type);
  SymbolType convertMember(TypeId member);
  SymbolType findNominal(TypeId name);
  bool refines(TypeId protocol, TypeId other);

  SymbolNamer &namer;
  Provider &owner;
  Context &context;
  TypeSystem &types;
  Mentions inOriginal;
  TypeId signature;
};

static TypeId withoutArguments(Context &context, TypeId type) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Member))
    return context.getMember(withoutArguments(context, node[0]), node.name());
  return node.is(TypeKind::Named) ? context.getNamed(node.name()) : type;
}

static SymbolType::Kind toSymbolKind(DeclarationKind kind) {
  switch (kind) {
  case DeclarationKind::Class:
    return SymbolType::Kind::Class;
  case DeclarationKind::Enum:
    return SymbolType::Kind::Enum;
  case DeclarationKind::Protocol:
    return SymbolType::Kind::Protocol;
  default:
    return SymbolType::Kind::Struct;
  }
}

SymbolType SymbolNamer::SignatureConverter::findNominal(TypeId name) {
  if (auto found = inOriginal.find(name);
      found != inOriginal.end() && found->second)
    return *found->second;
  // A declaration does not say all about a nested or a private type.
  TypeNode node = context[name];
  std::optional<NominalFacts> facts = types.factsOf(name);
  if (!node.is(TypeKind::Named))
    facts.reset();
  auto declaredIn = [&](StringRef module) {
    return SymbolType::getNominal(toSymbolKind(facts->kind), module.str(),
                                  context[node.name()].trim('`').str());
  };
  if (facts && !facts->standardModule.empty())
    return declaredIn(facts->standardModule);

  const Mentions &mentions = namer.mentionsIn(owner);
  if (auto found = mentions.find(name); found != mentions.end())
    return found->second ? *found->second
                         : lack("'{0}' can mean more than one type", name);
  if (facts && facts->declaration && facts->declaration->hasMembers() &&
      !context[facts->declaration->text].contains("private "))
    for (Provider &provider : namer.path.providers())
      if (&provider.typeInformation() == facts->declaringModule &&
          provider.swiftModule())
        return declaredIn(context[provider.swiftModule()]);
  return lack("nothing says which module declares '{0}'", name);
}

bool SymbolNamer::SignatureConverter::refines(TypeId protocol, TypeId other) {
  TypeId self = context.getParameter({0, 0});
  Signature conforming{
      {context.getList(self)},
      {1},
      {context.getType(TypeKind::Conformance, {self, protocol})}};
  absl::StatusOr<SmallVector<TypeId>> implied =
      types.protocolsOf(self, conforming.encode(context));
  return protocol != other && implied.ok() &&
         llvm::is_contained(*implied, other);
}

static auto protocolOrder(const SymbolType &protocol) {
  return std::tie(protocol.module, protocol.name);
}

SymbolType SymbolNamer::SignatureConverter::convertMember(TypeId member) {
  TypeNode node = context[member];
  SymbolType result =
      SymbolType::getMember(convertType(node[0]), context[node.name()].str());
  absl::StatusOr<SmallVector<TypeId>> protocols =
      types.protocolsOf(node[0], signature);
  if (!protocols.ok()) {
    status.Update(protocols.status());
    return result;
  }
  auto counts = [&](TypeId protocol) {
    StringRef name = context[context[protocol].name()];
    return name != "Copyable" && name != "Escapable" &&
           llvm::none_of(*protocols, [&](TypeId other) {
             return refines(other, protocol);
           });
  };
  if (llvm::count_if(*protocols, counts) == 1)
    return result;

  // The member belongs to the protocol that declares it first.
  llvm::erase_if(*protocols, [&](TypeId protocol) {
    return !llvm::is_contained(types.factsOf(protocol)->associatedTypes,
                               node.name());
  });
  for (TypeId protocol : *protocols) {
    if (llvm::any_of(*protocols,
                     [&](TypeId other) { return refines(protocol, other); }))
      continue;
    SymbolType candidate = findNominal(protocol);
    if (result.protocol.empty() ||
        protocolOrder(candidate) < protocolOrder(result.protocol[0]))
      result.protocol = {candidate};
  }
  return result.protocol.empty()
             ? lack("no protocol is known to declare '{0}'", member)
             : result;
}

SymbolType SymbolNamer::SignatureConverter::convertType(TypeId type) {
  TypeNode node = context[type];
  if (node.is(TypeKind::Parameter))
    return SymbolType::getParameter(node.parameter().depth,
                                    node.parameter().index);
  if (isTypeParameter(context, type))
    return convertMember(type);
  if (node.is(Modifier::Each) || node.is(Modifier::Repeat))
    return convertType(node[0]);

  auto convertAll = [&](ArrayRef<TypeId> parts) {
    std::vector<SymbolType> converted;
    for (TypeId part : parts)
      converted.push_back(convertType(part));
    return converted;
  };
  if (node.is(TypeKind::Tuple))
    return SymbolType::getTuple(convertAll(node.children()));
  if (node.is(TypeKind::Labeled)) {
    SymbolType element = convertType(node[0]);
    element.label = context[node.name()];
    return element;
  }
  if (!node.is(TypeKind::Named) && !node.is(TypeKind::Member)) {
    status.Update(absl::UnimplementedError("cannot mangle the type '" +
                                           spell(context, type) + "'"));
    return {};
  }

  SymbolType nominal = findNominal(withoutArguments(context, type));
  SymbolType *level = &nominal;
  for (; node.is(TypeKind::Member) && !level->parent.empty();
       node = context[node[0]]) {
    level->arguments = convertAll(node.children().drop_front());
    level = &level->parent.front();
  }
  if (status.ok())
    level->arguments = convertAll(node.children());
  return nominal;
}

SymbolRequirement
SymbolNamer::SignatureConverter::convertRequirement(TypeNode requirement) {
  SymbolType subject = convertType(requirement[0]);
  TypeNode right = context[requirement[1]];
  if (requirement.is(TypeKind::SameType))
    return {RequirementKind::SameType, subject, convertType(requirement[1])};
  if (right.isNamed(names::anyObject))
    return {RequirementKind::AnyObject, subject};
  if (right.is(TypeKind::Inverse))
    return {convertType(right[0]).name == "Copyable"
                ? RequirementKind::NotCopyable
                : RequirementKind::NotEscapable,
            subject};
  SymbolType bound = convertType(requirement[1]);
  return {bound.kind == SymbolType::Kind::Protocol
              ? RequirementKind::Conformance
              : RequirementKind::Superclass,
          subject, bound};
}

SymbolSignature
SymbolNamer::SignatureConverter::convertSignature(TypeId written) {
  signature = context.canonical(written);
  Signature parts = Signature::decode(context, signature);
  SymbolSignature result{
      {parts.parameterCounts.begin(), parts.parameterCounts.end()}};
  for (TypeId list : parts.parameterLists) {
    for (TypeId entry : context[list].children()) {
      if (context[entry].is(Modifier::Each))
        result.requirements.push_back(
            {RequirementKind::Pack, convertType(entry)});
      else if (context[entry].is(Modifier::Let))
        result.requirements.push_back(
            {RequirementKind::Value, convertType(context[entry][0]),
             SymbolType::getNominal(SymbolType::Kind::Struct, "Swift", "Int")});
    }
  }

  // Canonical requirements are sorted by subject. Those of one subject go by
  // kind and then by module, and inverses come after all others.
  auto order = [](const SymbolRequirement &requirement) {
    static constexpr RequirementKind kinds[] = {RequirementKind::Superclass,
                                                RequirementKind::AnyObject,
                                                RequirementKind::Conformance};
    return std::tuple_cat(std::tuple(llvm::find(kinds, requirement.kind)),
                          protocolOrder(requirement.constraint));
  };
  size_t first = 0;
  TypeId subject;
  std::vector<SymbolRequirement> inverses;
  for (TypeId id : parts.requirements) {
    TypeNode node = context[id];
    SymbolRequirement requirement = convertRequirement(node);
    if (context[node[1]].is(TypeKind::Inverse)) {
      inverses.push_back(requirement);
      continue;
    }
    if (std::exchange(subject, node[0]) != node[0])
      first = result.requirements.size();
    auto position = std::partition_point(
        result.requirements.begin() + ptrdiff_t(first),
        result.requirements.end(), [&](const SymbolRequirement &other) {
          return order(other) <= order(requirement);
        });
    result.requirements.insert(position, requirement);
  }
  llvm::append_range(result.requirements, inverses);
  return result;
}

/// swiftc leaves the parameters that come from `some P` out of a witness's
/// signature, with their requirements, but not out of its symbol.
static TypeId completeSignature(Context &context, const Witness &witness) {
  TypeId written = witness.configuration.signature,
         original = signatureOf(context, witness.original.type);
  if (!original ||
      (!written && !context[witness.original.name].starts_with("$")))
    return written;
  Signature given = Signature::decode(context, context.canonical(written)),
            all = Signature::decode(context, context.canonical(original));
  if (given.parameterCounts == all.parameterCounts)
    return written;
  Signature asWritten = Signature::decode(context, original);
  if (!written &&
      !context[context[asWritten.parameterLists[0]][0]].is(TypeKind::Parameter))
    return written;
  llvm::erase_if(all.requirements, [&](TypeId requirement) {
    TypeNode root = context[context[requirement][0]];
    while (root.is(TypeKind::Member))
      root = context[root[0]];
    return root.is(TypeKind::Parameter) && given.positionOf(root.parameter());
  });
  all.requirements.append(given.requirements);
  return all.encode(context);
}

/// The mask of results stops at the last that is selected, unless swiftc made
/// the witness on demand. Only the names of its derivatives show that.
static size_t countTrailingResults(const Context &context,
                                   const Witness &witness) {
  if (witness.linkage != Linkage::Private || !witness.vjp)
    return 0;
  Demangler demangler;
  const mangle::Node *symbol = demangler.parse(context[witness.vjp.name]);
  std::optional<mangle::AutoDiffParts> parts =
      symbol ? mangle::getAutoDiffParts(*symbol) : std::nullopt;
  return parts ? parts->results.size() - (parts->results.find_last() + 1) : 0;
}

absl::StatusOr<SymbolKey> SymbolNamer::keyOf(const Witness &witness,
                                             Provider &owner) {
  Context &context = path.context;
  const Configuration &configuration = witness.configuration;
  ArrayRef<uint32_t> parameters = context[configuration.parameters],
                     results = context[configuration.results];
  std::optional<FunctionType> type =
      FunctionType::decode(context, witness.original.type);
  if (!type || parameters.empty() || results.empty() ||
      parameters.back() >= type->parameters.size() ||
      results.back() >= type->parameters.size() + type->results.size())
    return absl::InvalidArgumentError("the indices do not fit the original");

  auto toMask = [](ArrayRef<uint32_t> indices, size_t size) {
    llvm::SmallBitVector mask(size);
    for (uint32_t index : indices)
      mask.set(index);
    return mask;
  };
  SymbolKey key{context[witness.original.name].trim('"').str(),
                witnessKinds[size_t(configuration.kind)],
                toMask(parameters, type->parameters.size()),
                toMask(results, results.back() + 1 +
                                    countTrailingResults(context, witness))};
  if (TypeId signature = completeSignature(context, witness)) {
    SignatureConverter converter(*this, owner, witness.original.name);
    key.signature = converter.convertSignature(signature);
    if (!converter.status.ok())
      return converter.status;
  }
  return key;
}

absl::StatusOr<std::string> SymbolNamer::witnessSymbol(const Witness &witness,
                                                       Provider &owner) {
  absl::StatusOr<SymbolKey> key = keyOf(witness, owner);
  return key.ok() ? mangler.mangle(*key) : key.status();
}

absl::StatusOr<std::string>
SymbolNamer::derivativeSymbol(const Witness &witness, Provider &owner,
                              DerivativeKind kind) {
  absl::StatusOr<SymbolKey> key = keyOf(witness, owner);
  if (!key.ok())
    return key.status();
  key->kind =
      kind == DerivativeKind::JVP ? AutoDiffKind::JVP : AutoDiffKind::VJP;
  // The derivatives of a C function are named for its symbol in C.
  if (std::optional<Function> original =
          owner.findFunction(witness.original.name))
    if (NameId symbol =
            path.context.view(original->attributes).stringOf(Flag::AsmName))
      key->original = path.context[symbol];
  return mangler.mangle(*key);
}
