// A differentiable method has three slots in a table: its own, its JVP's and
// its VJP's. Without library evolution, clients compile in their positions.

#include "TableChanges.h"
#include "witness/IR/TypePrinter.h"
#include "witness/Link/Describe.h"
#include "witness/Link/References.h"
#include "witness/Mangle/Demangler.h"
#include "witness/Mangle/Queries.h"
#include "witness/Text/MemberText.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

using namespace witness;

namespace {
struct TableSlot {
  std::string describe() const {
    return derivative.empty()
               ? method + accessor
               : llvm::formatv("the {0} of {1}{2} (wrt: {3})",
                               StringRef(derivative).upper(), method, accessor,
                               describeMask(mask, parameterNames))
                     .str();
  }
  /// Equal for slots that mean the same. Renaming a parameter changes nothing.
  std::string methodIdentity() const { return method + accessor + type; }
  std::string identity() const { return methodIdentity() + derivative + mask; }

  /// The method with its labels, and what SIL's `#` calls it.
  std::string method, member;
  /// Such as `.getter`.
  std::string accessor;
  std::string type;
  SmallVector<std::string> parameterNames;
  /// `jvp` or `vjp` with its parameters, or empty for the method itself.
  std::string derivative, mask;
  bool isExported = true;
};
using TableSlots = std::vector<TableSlot>;

/// The parts of `#Grid.subscript!getter.vjp.US`.
struct MemberReference {
  explicit MemberReference(StringRef text) {
    auto [head, suffix] = text.split('!');
    member = head;
    for (StringRef part : llvm::split(suffix, '.')) {
      if (part == "jvp" || part == "vjp")
        derivative = part;
      else if (derivative.empty())
        accessor = part;
      else if (mask.empty())
        mask = part;
    }
  }
  StringRef baseName() const {
    return member.ends_with("\"") ? member.drop_back().rsplit('"').second
                                  : member.rsplit('.').second;
  }

  StringRef member, accessor, derivative, mask;
};
} // namespace

bool witness::hasDerivativeEntries(const Context &context, const Table &table) {
  return llvm::any_of(table.entries, [&](const Table::Entry &entry) {
    NameId member = context.view(entry.phrase).member();
    return member && !MemberReference(context[member]).derivative.empty();
  });
}

static bool hasDerivativeSlots(const Context &context,
                               const DeclaredType &type) {
  if (type.table)
    return hasDerivativeEntries(context, *type.table);
  return type.is(DeclarationKind::Protocol) &&
         llvm::any_of(
             type.declaration->members, [&](const Declaration &member) {
               return !MemberText(context, member).derivativeMasks().empty();
             });
}

bool witness::dispatchesDerivatives(const Release &release,
                                    const DeclaredType &type) {
  if (hasDerivativeSlots(release.context, type))
    return true;
  return type.is(DeclarationKind::Protocol) &&
         llvm::any_of(release.ancestorsOf(type), [&](TypeId path) {
           const DeclaredType *base = release.find(path);
           return isDifferentiableProtocol(release.context, path) ||
                  (base && hasDerivativeSlots(release.context, *base));
         });
}

bool witness::mayHideDerivatives(const Release &release,
                                 const DeclaredType &type) {
  auto isStorage = [&](const Declaration &member) {
    return MemberText(release.context, member).isStorage();
  };
  return type.is(DeclarationKind::Protocol) &&
         llvm::any_of(type.declaration->members, isStorage) &&
         dispatchesDerivatives(release, type);
}

//===----------------------------------------------------------------------===//
// Slots
//===----------------------------------------------------------------------===//

/// The slot of a method, whose labels only its implementation's symbol has.
static TableSlot methodSlot(const Release &release, const PhraseView &phrase,
                            const MemberReference &reference,
                            Demangler &demangler) {
  Context &context = release.context;
  TableSlot slot{.method = reference.baseName().str(),
                 .member = reference.member.str()};
  if (!reference.accessor.empty() && slot.method != "init")
    slot.accessor = "." + reference.accessor.str();
  if (TypeId type = phrase.formalType())
    slot.type = spell(context, context.canonical(type));
  const mangle::Node *root =
      phrase.symbol() ? demangler.parse(context[phrase.symbol()]) : nullptr;
  if (const mangle::Node *entity = root ? getEntity(*root) : nullptr) {
    SmallVector<StringRef> labels = getArgumentLabels(*root);
    if (entity->kind != mangle::NodeKind::Variable)
      slot.method = withLabels(slot.method, labels);
    if (reference.accessor == "setter")
      slot.parameterNames.push_back("newValue");
    for (StringRef label : labels)
      slot.parameterNames.push_back(label.str());
    slot.parameterNames.push_back("self");
  }
  return slot;
}

static TableSlots slotsOfTable(const Release &release, const Table &table) {
  Context &context = release.context;
  Demangler demangler;
  TableSlots slots;
  for (const Table::Entry &entry : table.entries) {
    PhraseView phrase = context.view(entry.phrase);
    StringRef keyword = phrase.keyword();
    if (!phrase.member()) {
      // Conditional conformances are the type's, and not the protocol's.
      if (!phrase.formalType() || keyword.starts_with("conditional"))
        continue;
      TableSlot &slot = slots.emplace_back(
          TableSlot{.method = spell(context, phrase.formalType())});
      if (phrase.shape.pieces.front().ends_with("(") && phrase.formalType(1))
        slot.method += " : " + spell(context, phrase.formalType(1));
      continue;
    }
    MemberReference reference(context[phrase.member()]);
    if (reference.baseName() == "deinit")
      continue;
    // Derivatives follow their method.
    bool isDerivative = !reference.derivative.empty();
    TableSlot slot = isDerivative && !slots.empty() &&
                             slots.back().member == reference.member
                         ? slots.back()
                         : methodSlot(release, phrase, reference, demangler);
    slot.derivative = reference.derivative;
    slot.mask = reference.mask;
    if (FunctionId id = isDerivative || !phrase.symbol()
                            ? FunctionId()
                            : release.module.findFunction(phrase.symbol());
        id && table.kind == TableKind::VTable &&
        !context.view(release.module[id].attributes).has(Flag::Thunk))
      slot.isExported =
          isExported(resolveDefault(release.module[id].linkage, true)) ||
          release.module[id].linkage == Linkage::PublicExternal;
    slots.push_back(std::move(slot));
  }
  return slots;
}

/// Appends the slots that a declaration gives rise to.
static void appendDeclaredSlots(const MemberText &text, StringRef owner,
                                bool isExported, TableSlots &slots) {
  TableSlot slot{.method = text.fullName(),
                 .member = (owner + "." + text.name).str(),
                 .parameterNames = text.parameterNames(),
                 .isExported = isExported};
  for (StringRef modifier : {"static", "mutating"})
    if (text.has(modifier))
      slot.type += modifier;
  slot.type += text.parameterTypes();
  auto [type, accessors] = text.rest.split('{');
  slot.type += type.rtrim();

  slot.accessor = text.isStorage() ? ".getter" : "";
  slots.push_back(slot);
  for (const std::string &mask : text.derivativeMasks())
    for (DerivativeKind kind : derivativeKinds) {
      slots.push_back(slot);
      slots.back().derivative = spell(kind);
      slots.back().mask = mask;
    }
  for (StringRef access : {"private(set)", "fileprivate(set)", "internal(set)"})
    slot.isExported &= !text.has(access);
  if (text.isStorage() && accessors.contains("set"))
    for (StringRef accessor : {".setter", ".modify"}) {
      slot.accessor = accessor;
      slots.push_back(slot);
    }
}

static TableSlots slotsOfRequirements(const Context &context,
                                      const DeclaredType &protocol) {
  TableSlots slots;
  if (TypeId inherited = protocol.declaration->inherited)
    for (TypeId base : context[inherited].children())
      // These have no witness tables.
      if (std::string name = spell(context, base); !llvm::is_contained(
              {"AnyObject", "Copyable", "Escapable", "Sendable"}, name))
        slots.push_back({.method = name});
  // The table has them in an order of its own.
  llvm::sort(slots, [](const TableSlot &left, const TableSlot &right) {
    return left.method < right.method;
  });
  for (const Declaration &member : protocol.declaration->members) {
    if (member.kind != DeclarationKind::AssociatedType || !member.name)
      continue;
    std::string name = context[member.name].str();
    for (TypeId bound : member.inherited ? context[member.inherited].children()
                                         : ArrayRef<TypeId>())
      slots.push_back({.method = name + " : " + spell(context, bound)});
    slots.push_back({.method = name});
  }
  for (const Declaration &member : protocol.declaration->members)
    if (MemberText text(context, member); !text.keyword.empty())
      appendDeclaredSlots(text, spell(context, protocol.path), true, slots);
  return slots;
}

/// The slots that a class's own members give rise to, in their order.
static TableSlots slotsOfMembers(const Context &context,
                                 const DeclaredType &type, StringRef owner) {
  TableSlots slots;
  for (const Declaration &member : type.declaration->members) {
    MemberText text(context, member);
    if (!text.keyword.empty() &&
        llvm::none_of(text.modifiers, [](StringRef modifier) {
          return llvm::is_contained(
              {"convenience", "dynamic", "final", "override", "static"},
              modifier);
        }))
      appendDeclaredSlots(text, owner, member.has(IsExported), slots);
  }
  return slots;
}

/// The optimizer drops unused private methods from SIL's vtable, but they keep
/// their slots. The declarations tell where to put them back.
static TableSlots slotsOfClass(const Release &release,
                               const DeclaredType &type) {
  Context &context = release.context;
  TableSlots listed =
      type.table ? slotsOfTable(release, *type.table) : TableSlots();
  if (hasModifier(context, *type.declaration, "final"))
    return listed;
  auto keyOf = [](const TableSlot &slot) {
    return slot.method + slot.accessor + slot.derivative +
           (slot.isExported ? "+" : "-");
  };
  std::string owner = spell(context, type.path);
  llvm::StringMap<SmallVector<size_t, 1>> positions;
  for (size_t position = listed.size(); position-- > 0;)
    if (StringRef(listed[position].member).rsplit('.').first == owner)
      positions[keyOf(listed[position])].push_back(position);

  TableSlots slots, dead;
  size_t numCopied = 0;
  auto copyUpTo = [&](size_t end) {
    for (; numCopied < end; ++numCopied)
      slots.push_back(listed[numCopied]);
    llvm::append_range(slots, std::exchange(dead, {}));
  };
  for (TableSlot &slot : slotsOfMembers(context, type, owner)) {
    if (SmallVector<size_t, 1> &left = positions[keyOf(slot)]; !left.empty())
      copyUpTo(left.pop_back_val());
    else if (!slot.isExported)
      dead.push_back(std::move(slot));
  }
  copyUpTo(listed.size());
  return slots;
}

//===----------------------------------------------------------------------===//
// Comparison
//===----------------------------------------------------------------------===//

static SmallVector<MemberText> textsOf(const Context &context,
                                       const Declaration &container) {
  SmallVector<MemberText> texts;
  for (const Declaration &member : container.members)
    if (MemberText text(context, member); !text.keyword.empty())
      texts.push_back(std::move(text));
  return texts;
}

/// The names of the members that a client's subclass may override.
static llvm::StringSet<> overridableIn(const Context &context,
                                       const DeclaredType &type) {
  llvm::StringSet<> names;
  for (const MemberText &text : textsOf(context, *type.declaration))
    if (text.has("open"))
      names.insert(text.fullName());
  return names;
}

/// The names under which a protocol supplies all that an old conformance lacks.
static llvm::StringSet<> defaultsOf(const Context &context,
                                    const DeclaredType &before,
                                    const DeclaredType &after) {
  llvm::StringSet<> names, supplied;
  for (const Declaration *extension : after.extensions)
    if (!extension->requirements)
      for (const MemberText &text : textsOf(context, *extension)) {
        names.insert(text.fullName());
        supplied.insert(text.fullName() + text.parameterTypes());
      }
  for (const MemberText &text : textsOf(context, *before.declaration))
    supplied.insert(text.fullName() + text.parameterTypes());
  // An overload for other types is no default.
  for (const MemberText &text : textsOf(context, *after.declaration))
    if (!supplied.contains(text.fullName() + text.parameterTypes()))
      names.erase(text.fullName());

  for (const Declaration &member : after.declaration->members)
    if (member.kind == DeclarationKind::AssociatedType && member.name &&
        member.type)
      names.insert(context[member.name]);
  return names;
}

void witness::compareTables(const DeclaredType &before,
                            const Release &oldRelease,
                            const DeclaredType &after, Release &newRelease,
                            TypeChange &change) {
  Context &context = oldRelease.context;
  bool isProtocol = before.is(DeclarationKind::Protocol),
       isResilient = oldRelease.hasResilientTables();
  bool isOpen = hasModifier(context, *before.declaration, "open");
  auto slotsOf = [&](const DeclaredType &type, const Release &release) {
    if (isProtocol)
      return before.table && after.table ? slotsOfTable(release, *type.table)
                                         : slotsOfRequirements(context, type);
    return slotsOfClass(release, type);
  };
  TableSlots old = slotsOf(before, oldRelease),
             now = slotsOf(after, newRelease);

  llvm::StringMap<size_t> newPositions;
  for (auto [position, slot] : llvm::enumerate(now))
    if (slot.isExported)
      newPositions.try_emplace(slot.identity(), position);
  llvm::StringSet<> oldSlots;
  bool hasMoved = false;
  for (auto [position, slot] : llvm::enumerate(old)) {
    if (!slot.isExported || !oldSlots.insert(slot.identity()).second)
      continue;
    auto found = newPositions.find(slot.identity());
    if (found == newPositions.end())
      change.note("table", slot.describe() + " is gone", true);
    else if (found->second != position && !isResilient &&
             !std::exchange(hasMoved, true))
      change.note(
          "table",
          llvm::formatv("{0} is the first to move, from slot {1} to {2}",
                        slot.describe(), position, found->second),
          true);
  }

  // What is added matters to the clients that conform, or that subclass.
  llvm::StringSet<> defaults =
      isProtocol ? defaultsOf(context, before, after) : llvm::StringSet<>();
  llvm::StringSet<> overridable = overridableIn(context, before),
                    stillOverridable = overridableIn(context, after);
  for (const TableSlot &slot : now) {
    if (!slot.isExported)
      continue;
    if (oldSlots.contains(slot.identity())) {
      if (!stillOverridable.contains(slot.method) &&
          overridable.erase(slot.method))
        change.note("table", slot.method + " is no longer open", true);
      continue;
    }
    bool isOfOldMethod = oldSlots.contains(slot.methodIdentity());
    bool breaks = isProtocol
                      ? isOfOldMethod || !defaults.contains(slot.method) ||
                            (!isResilient && newRelease.mayCall(slot.member))
                      : isOfOldMethod && overridable.contains(slot.method);
    change.note("table", slot.describe() + " is new", breaks);
  }
  if (isOpen && !hasModifier(context, *after.declaration, "open"))
    change.note("table", "it is no longer open", true);
  // A client's subclass puts its own slots and fields right after these.
  if (isOpen && !isResilient && now.size() != old.size())
    change.note("table",
                llvm::formatv("subclasses extend {0} slots, and there are {1}",
                              old.size(), now.size()),
                true);
}
